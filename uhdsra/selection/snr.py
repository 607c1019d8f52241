"""The signal-to-noise ratio of Nurhasanah, Buono and Kusuma (2023)."""

from typing import Any, Self

import numpy as np
from sklearn.utils import ClassifierTags

from uhdsra.callsets.signal import signal_to_noise
from uhdsra.callsets.view import as_calls
from uhdsra.compute.checkpoint import NO_CHECKPOINT, Checkpoint
from uhdsra.genotypes.targets import two_classes
from uhdsra.selection.base import Selector
from uhdsra.selection.cut import best

STUDY_SIZE = 5


class SNRSelector(Selector):
    """Ranks by |mean1 - mean2| / (sd1 + sd2), averaged over chromosomes. NaN is left out.

    Min-max scaling does not change this ratio, so features can be given as they are.
    """

    def __init__(self, *, size: int | None = None) -> None:
        self.size = size

    def fit(
        self, X: Any, y: Any = None, checkpoint: Checkpoint = NO_CHECKPOINT, chromosomes: Any = None
    ) -> Self:
        """Without `size`, keep the study's five. `chromosomes` names each row's."""
        self._chromosomes = chromosomes
        return super().fit(X, y, checkpoint)

    def _fit(self, X: Any, y: Any, checkpoint: Checkpoint) -> None:
        calls = as_calls(X, two_classes(y, X.shape[0])[1], self.__dict__.pop("_chromosomes"))
        self.scores_ = signal_to_noise(*calls).astype(np.float32)
        self.support_ = best(self.scores_, self.size or min(STUDY_SIZE, X.shape[1]))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags = ClassifierTags(multi_class=False)
        return tags
