"""What all classifiers share."""

from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy.special import softmax
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_is_fitted

from uhdsra.compute.checkpoint import NO_CHECKPOINT, Checkpoint, Record
from uhdsra.errors import InputError
from uhdsra.genotypes.targets import class_numbers
from uhdsra.genotypes.view import Genotypes, as_genotypes
from uhdsra.models.additive import additive_attributions, additive_scores, weights_record
from uhdsra.models.per_variant import Derived


def checked_genotypes(model: Any, X: Any) -> Genotypes:
    """X, for a model that must be fitted to as many SNPs."""
    check_is_fitted(model)
    genotypes = as_genotypes(X)
    if genotypes.shape[1] != model.n_features_in_:
        raise InputError(
            f"X has {genotypes.shape[1]} features, but {type(model).__name__} is expecting "
            f"{model.n_features_in_} features as input."
        )
    return genotypes


class Classifier(ClassifierMixin, BaseEstimator):
    """Takes `Genotypes`, or samples x SNPs of 0, 1 and 2 with NaN for missing calls."""

    def fit(
        self, X: Any, y: Any, checkpoint: Checkpoint = NO_CHECKPOINT, monitor: Any = None
    ) -> Self:
        """Learn from X and y. `monitor`, a held-out (X, y), only adds to a learning curve."""
        genotypes = as_genotypes(X)
        self.classes_, classes = class_numbers(y, len(genotypes))
        self.n_features_in_ = genotypes.shape[1]
        self._fit(genotypes, classes, checkpoint, monitor)
        return self

    def _fit(
        self, X: Genotypes, classes: NDArray[Any], checkpoint: Checkpoint, monitor: Any
    ) -> None:
        raise NotImplementedError

    def class_scores(self, X: Any) -> NDArray[np.float64]:
        """Samples x classes; the highest wins."""
        raise NotImplementedError

    def attributions(self, X: Any, y: Any = None) -> NDArray[np.float32]:
        """Per SNP, the mean over samples of its largest SHAP value over the classes."""
        raise NotImplementedError

    def export(self) -> Record:
        """The fitted model as arrays and JSON."""
        raise NotImplementedError

    def details(self) -> Record:
        """What the run's summary should say of this fit."""
        return {}

    def predict(self, X: Any) -> NDArray[Any]:
        """The class with the highest score."""
        best = self.class_scores(X).argmax(axis=1)
        return self.classes_[best]

    def predict_proba(self, X: Any) -> NDArray[np.float64]:
        """The softmax of the scores. `classify` calibrates it; here it is raw."""
        return softmax(self.class_scores(X), axis=1)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags


class AdditiveClassifier(Classifier):
    """Keeps a lazy handle on its training genotypes, from which tasks derive `weights_`."""

    weights_: Derived

    def class_scores(self, X: Any) -> NDArray[np.float64]:
        """Samples x classes; missing calls are skipped."""
        return additive_scores(checked_genotypes(self, X), self.weights_)

    def attributions(self, X: Any, y: Any = None) -> NDArray[np.float32]:
        """Exact, since the model is a sum over SNPs."""
        return additive_attributions(checked_genotypes(self, X), self.weights_)

    def export(self) -> Record:
        """`slopes` and `offsets`, each classes x SNPs."""
        return weights_record(self.weights_)

    @property
    def coef_(self) -> NDArray[np.float32]:
        """Classes x SNPs: what one more ALT allele adds to the score."""
        return self.export()["slopes"]
