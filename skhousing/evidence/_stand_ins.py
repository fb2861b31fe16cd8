"""How the facts that are known stand in for those that are not."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from scipy import linalg

from skhousing.evidence._design import FactDesign, ridge_penalty

_MAX_COMPARED = 6  # known facts; a k-d tree is slow in more dimensions
_MAX_MATCHED = 8  # unknown facts on which like sales are matched
# In log price. A number of no effect alone may have one in a ratio, so it is matched.
_MIN_IMPORTANCE = 0.02
_MIN_T_VALUE = 3.0  # for the price of a blank to differ beyond chance
_BLOCK_ROWS = 5000


@dataclass
class StandIns:
    """The regression of the unknown facts' effect on the known, for one pattern.

    The coefficients are for the whole design, and are zero where they do not apply.

    Attributes
    ----------
    effect, expected : ndarray of shape (n_columns,)
        Give the unknown facts' effect on log price, and its mean given the known.
    variance : float
        Of that effect, about this mean.
    matched : ndarray of shape (n_columns, n_matched)
        Gives the means of the main unknown facts, in units of their spread about them.
    likeness : dict of {int: float}
        The known facts that tell most of the unknown, by block, with their weights.
    """

    effect: np.ndarray
    expected: np.ndarray
    variance: float
    matched: np.ndarray
    likeness: dict[int, float]


class LinearSurrogate:
    """A ridge regression of log price on every block of a design.

    From its cross-products alone, any blocks can be regressed on the others.
    """

    def __init__(
        self, design: FactDesign, y: np.ndarray, directions: Mapping[str, int]
    ) -> None:
        self.design, self.y, self.directions = design, y, directions
        weights, matrix = design.weights, design.matrix
        self.n_sales, size = float(weights.sum()), matrix.shape[1]
        self.gram, self.moments = np.zeros((size, size)), np.zeros(size)
        for start in range(0, len(y), _BLOCK_ROWS):
            rows = slice(start, start + _BLOCK_ROWS)
            roots = np.sqrt(weights[rows])
            block = matrix[rows] * roots[:, None]
            self.gram += block.T @ block
            self.moments += (roots * y[rows]) @ block
        everything = np.ones(size, dtype=bool)
        self.coef = self._regress(everything, self.moments)
        self.residuals = y - matrix @ self.coef.astype(np.float32)
        squares = weights @ self.residuals**2
        self.noise = float(squares / self._freedom(everything))
        self.spreads = np.array(
            [
                np.sqrt(self._squares(self._only(block.place)) / self.n_sales)
                for block in design.blocks
            ]
        )
        features = set(design.schema.with_role("feature"))
        self.facts = [i for i, b in enumerate(design.blocks) if b.column in features]
        targets = np.zeros((size, len(design.blocks)))
        for position in self.facts:
            targets[:, position] = self._target(position)
        self._to_scores = targets / np.sqrt(
            self._squares(targets) / self.n_sales + 1e-12
        )

    def _only(self, columns: slice | np.ndarray) -> np.ndarray:
        """Return the coefficients of some columns, and zero for the others."""
        coef = np.zeros(len(self.coef))
        coef[columns] = self.coef[columns]
        return coef

    def _squares(self, coef: np.ndarray) -> np.ndarray:
        return (coef * (self.gram @ coef)).sum(axis=0).clip(min=0)

    def _regress(self, columns: np.ndarray, moments: np.ndarray) -> np.ndarray:
        coef = np.zeros(moments.shape)
        if columns.any():
            gram = self.gram[np.ix_(columns, columns)]
            gram[np.diag_indices_from(gram)] += ridge_penalty(len(gram), self.n_sales)
            coef[columns] = linalg.cho_solve(linalg.cho_factor(gram), moments[columns])
        return coef

    def _freedom(self, columns: np.ndarray) -> float:
        """Return roughly the residual degrees of freedom of a regression."""
        squares = np.diag(self.gram)[columns]
        used = squares / (squares + ridge_penalty(len(squares), self.n_sales))
        return self.n_sales**2 / (self.n_sales + 2 * used.sum())

    def _columns(self, blocks: np.ndarray) -> np.ndarray:
        widths = [one.place.stop - one.place.start for one in self.design.blocks]
        return np.repeat(blocks, widths)

    def spread(self, blocks: np.ndarray) -> float:
        """Return the standard deviation of some blocks' joint effect."""
        effect = self._only(self._columns(blocks))
        return float(np.sqrt(self._squares(effect) / self.n_sales))

    def condition(self, known_blocks: np.ndarray) -> StandIns:
        """Regress the effect of the other blocks on those that are known."""
        blocks, known = self.design.blocks, self._columns(known_blocks)
        signs = self._columns(
            np.array([self.directions.get(b.column, 0) for b in blocks])
        )
        effect = self._only(~known)
        used = known.copy()
        # A constrained column may stand in only in its own direction.
        while True:
            expected = self._regress(used, self.gram @ effect)
            if not (wrong := expected * signs < 0).any():
                break
            used &= ~wrong

        unknown = np.flatnonzero(~known_blocks)
        main = unknown[np.argsort(-self.spreads[unknown])[:_MAX_MATCHED]]
        targets = np.column_stack([effect, *map(self._target, main)])
        # Like sales that changed with a constrained column could undo its direction.
        means = self._regress(known & (signs == 0), self.gram @ targets)
        freedom = self._freedom(known)
        spread = np.sqrt(self._squares(targets - means).sum() / freedom)
        return StandIns(
            effect,
            expected,
            float(self._squares(effect - expected) / freedom),
            means / (spread + _MIN_IMPORTANCE / 10),
            self._weigh_likeness(means[:, 0]),
        )

    def _weigh_likeness(self, coef: np.ndarray) -> dict[int, float]:
        """Return the facts whose terms in a regression vary most, with weights."""
        weights = {}
        for position in self.facts:
            place = self.design.blocks[position].place
            if (squares := coef[place] @ self.gram[place, place] @ coef[place]) > 0:
                weights[position] = squares**0.25
        main = sorted(weights, key=lambda position: -weights[position])[:_MAX_COMPARED]
        length = np.linalg.norm([weights[position] for position in main])
        return {position: float(weights[position] / length) for position in main}

    def scores(self, matrix: np.ndarray) -> np.ndarray:
        """Reduce each block of some rows' design to one number of unit variance."""
        return matrix @ self._to_scores

    def _target(self, position: int) -> np.ndarray:
        """Return what to match of a block: a number's score, or else its effect."""
        block = self.design.blocks[position]
        if not block.is_number:
            return self._only(block.place)
        coef = np.zeros(len(self.coef))
        coef[block.place.start] = self.spreads[position] + _MIN_IMPORTANCE
        return coef

    def differs_in_price(self, column: str, rows: np.ndarray) -> bool:
        """Return whether some sales differ from what the other columns predict."""
        others = np.array([block.column != column for block in self.design.blocks])
        coef = self._regress(self._columns(others.astype(bool)), self.moments)
        residuals = self.y - self.design.matrix @ coef.astype(np.float32)
        error = residuals.std() / np.sqrt(rows.sum())
        return bool(abs(residuals[rows].mean()) > _MIN_T_VALUE * error)
