"""What the models of calls share."""

from functools import partial
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from uhdsra.callsets.view import Calls, as_calls
from uhdsra.compute.checkpoint import NO_CHECKPOINT, Checkpoint, Record
from uhdsra.compute.dispatch import run_task, run_tasks
from uhdsra.genotypes.targets import two_classes
from uhdsra.models.calls.scoring import call_scores

MOST_VALUES = 1 << 25
"""Calls x features in one fit: all of the study's undersampled calls, with five features."""
_CHECKS: Any = {"dtype": np.float32, "ensure_all_finite": "allow-nan"}
_ROWS_A_TASK = 1 << 16


class CallClassifier(ClassifierMixin, BaseEstimator):
    """Takes calls x features, with NaN for missing, and two classes of which either may be rare."""

    def fit(
        self, X: Any, y: Any, checkpoint: Checkpoint = NO_CHECKPOINT, monitor: Any = None
    ) -> Self:
        """Learn from X and y, in one task. `monitor` is not used."""
        if not isinstance(X, Calls):
            X, y = validate_data(self, X, y, **_CHECKS)
        self.classes_, classes = two_classes(y, X.shape[0])
        self.n_features_in_ = X.shape[1]
        learn = partial(self._learn, *as_calls(X, classes), checkpoint)
        self.arrays_: Record = run_task(learn, "fit")
        self.details_ = self.arrays_.pop("details")
        return self

    def _learn(self, X: Calls, y: NDArray[Any], checkpoint: Checkpoint) -> Record:
        """What `call_scores` takes, and `details`."""
        raise NotImplementedError

    def export(self) -> Record:
        """The fitted model as arrays."""
        return self.arrays_

    def details(self) -> Record:
        """What the run's summary should say of this fit."""
        return self.details_

    def decision_function(self, X: Any) -> NDArray[np.float64]:
        """Positive for the second of `classes_`."""
        check_is_fitted(self)
        values = validate_data(self, X, reset=False, **_CHECKS).T
        parts = np.array_split(values, -(-values.shape[1] // _ROWS_A_TASK), axis=1)
        return np.concatenate(list(run_tasks(partial(call_scores, self.arrays_), parts, "score")))

    def predict(self, X: Any) -> NDArray[Any]:
        """By the sign of `decision_function`. `calls` chooses a threshold; here it is 0."""
        true = self.decision_function(X) > 0
        return self.classes_[true.astype(int)]

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.classifier_tags.multi_class = False
        return tags
