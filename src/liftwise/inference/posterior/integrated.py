"""Posteriors integrated from the joint density of the baseline and each treated arm."""

from __future__ import annotations

from dataclasses import replace
from functools import partial

import numpy as np

from liftwise.inference.arrays import Array, Index, quiet
from liftwise.inference.best import (
    best_of_independent,
    best_with_shared_baseline,
    directions_with_shared_baseline,
)
from liftwise.inference.contrasts import (
    AlongPath,
    AlongRelative,
    Contrast,
    LogDifference,
    LogitDifference,
    LogitRatio,
)
from liftwise.inference.distributions import Distributions, Tabulated
from liftwise.inference.joint import AlongBaseline, AlongEffect, AlongTreated, Joint, edges_at_zero
from liftwise.inference.likelihoods import Likelihood
from liftwise.inference.links import IDENTITY, LOG
from liftwise.inference.posterior.base import Posterior, mass_ahead, tidy
from liftwise.inference.priors import Flat
from liftwise.inference.quadrature.adaptive import tabulate
from liftwise.inference.quadrature.features import Feature, blend
from liftwise.inference.quadrature.inner import integrate
from liftwise.inference.quadrature.mesh import Mesh, mesh_for, mesh_through, shared_mesh
from liftwise.inference.quadrature.smooth import interpolated
from liftwise.inference.quadrature.table import Table
from liftwise.lazy import lazy


class _Integrated(Posterior):
    """What follows from the joint density of the baseline and each treated arm."""

    def __init__(self, joint: Joint) -> None:
        super().__init__(joint.likelihood.arms, joint.likelihood.size)
        self._likelihood, self._own_joint = joint.likelihood, joint

    @property
    def _joint(self) -> Joint:
        return self._own_joint

    @lazy
    @quiet
    def _effect_table(self) -> Table:
        slices = AlongEffect(self._joint, gaps=self._likelihood.link is not IDENTITY)

        features = slices.outer_features(self.pairs)
        mesh = mesh_for(len(self.pairs), features, *edges_at_zero(self._joint.zero(self.pairs)))
        likelihood = interpolated(partial(integrate, slices), *mesh.span())

        def integrand(pairs: Index, effect: Array) -> tuple[Array, Array | None]:
            log_density, gaps = likelihood(pairs, effect)
            return log_density + slices.joint.log_prior(pairs, effect), gaps

        return tabulate(integrand, mesh)

    @lazy
    def effect(self) -> Distributions:
        return Tabulated(self._effect_table)

    @lazy
    def lift(self) -> Distributions:
        if self._likelihood.link is IDENTITY:
            return Tabulated(self._contrast(AlongRelative(self._joint)))
        if self._likelihood.link is LOG:
            return Tabulated(self._effect_table, LOG)
        return Tabulated(self._contrast(AlongPath(self._joint, LogitRatio)), LOG)

    @lazy
    def difference(self) -> Distributions:
        if self._likelihood.link is IDENTITY:
            return Tabulated(self._effect_table)
        path = LogDifference if self._likelihood.link is LOG else LogitDifference
        return Tabulated(self._contrast(AlongPath(self._joint, path)))

    @quiet
    def _contrast(self, slices: Contrast) -> Table:
        """Start from the effect's own panels, which have already found its modes."""
        effects = self._effect_table
        axis = effects.mesh.axis
        focus = Feature(axis.centre, axis.scale).mapped(lambda effect: slices.typical(self.pairs, effect))
        marks = slices.typical(self.pairs, effects.edges)
        # Far out in a heavy tail the mapping is meaningless. The mesh grows by itself where it must.
        inner = slices.typical(self.pairs, effects.quantile(self.pairs, np.array([[0.1], [0.9]])))
        spread = np.abs(inner[1] - inner[0])
        marks = np.where(np.abs(marks - inner.mean(axis=0)) < 1e14 * spread, marks, np.nan)
        focus = Feature(focus.centre, np.fmin(focus.scale, 4 * spread))
        bulk = inner.mean(axis=0) + spread * np.array([[-2.7], [2.7]])
        mesh = mesh_through(len(self.pairs), [marks, bulk, 0.0, *slices.at_modes(self.pairs)], focus)
        nearest = 1e-9 * spread

        def integrand(pairs: Index, t: Array) -> tuple[Array, Array | None]:
            return integrate(slices, pairs, np.copysign(np.maximum(np.abs(t), nearest[pairs]), t))

        # Two arms without events can both be exp(−1000), which puts a spike at 0 that no panel could
        # resolve. So the density is levelled there, and the effect's table tells how much was cut off.
        return tabulate(integrand, mesh).completed_at_zero(effects, 1e4 * nearest)

    def _arms(self, table: Table, rows: slice) -> Distributions:
        anchor = self._likelihood.anchor[rows]
        return Tabulated(table, self._likelihood.link, anchor, anchor)

    def prob_ahead(self, sign: int) -> Array:
        table = self._effect_table
        return mass_ahead(table, sign, self._joint.zero(table.mesh.row))

    def expected_loss(self, sign: int) -> Array:
        table = self._effect_table
        if self._likelihood.link is IDENTITY:
            # The loss is infinite where the difference has no mean.
            return table.expect(np.maximum(-sign * table.points, 0.0)) + 0 * table.moment(table.points)
        return table.expect(np.fmax(-sign * table.carried[0], 0.0))


class EffectPosterior(_Integrated):
    """A prior on each effect, and a shared baseline."""

    @lazy
    def _joint(self) -> Joint:
        return replace(self._own_joint, others=self._baseline_table) if self._coupled else self._own_joint

    @property
    def _coupled(self) -> bool:
        """Whether other treated arms bear on a pair. Under a flat prior they say nothing of the baseline."""
        return self.arms > 2 and not isinstance(self._own_joint.prior, Flat)

    def prob_ahead(self, sign: int) -> Array:
        return tidy(self._directions[int(sign > 0)]) if self._coupled else super().prob_ahead(sign)

    @lazy
    @quiet
    def _directions(self) -> Array:
        return directions_with_shared_baseline(self._own_joint, self._baseline_mesh)

    def _by_arm(self, experiments: Index) -> Index:
        return self.pairs.reshape(self.arms - 1, self.size)[:, experiments]

    def _messages(self, experiments: Index, u: Array) -> Array:
        """log ∫ p(e) L_k(u + e) de for each treated arm k, along a new first axis."""
        pairs = self._by_arm(experiments)[:, None]
        offsets = np.broadcast_to(u, (self.arms - 1, *u.shape))
        return integrate(AlongBaseline(self._own_joint), pairs, offsets)[0]

    @lazy
    @quiet
    def _baseline_mesh(self) -> Mesh:
        experiments, slices = np.arange(self.size), AlongBaseline(self._own_joint)
        features = self._likelihood.features(experiments)
        for pairs in self._by_arm(experiments):
            features += slices.outer_features(pairs)
        return mesh_for(self.size, features)

    @lazy
    def _baseline_table(self) -> Table:
        def integrand(experiments: Index, u: Array) -> tuple[Array, Array | None]:
            messages = self._messages(experiments, u)
            total = messages.sum(axis=0)
            return self._likelihood.log(experiments, u) + total, total - messages if self._coupled else None

        return tabulate(integrand, self._baseline_mesh, resolve_carried=self._coupled)

    @lazy
    def control(self) -> Distributions:
        return self._arms(self._baseline_table, slice(self.size))

    @lazy
    @quiet
    def treated(self) -> Distributions:
        slices = AlongTreated(self._joint)

        def integrand(pairs: Index, u: Array) -> tuple[Array, None]:
            return slices.joint.log_treated(pairs, u) + integrate(slices, pairs, u)[0], None

        features = slices.joint.treated_features(self.pairs) + slices.outer_features(self.pairs)
        return self._arms(tabulate(integrand, mesh_for(len(self.pairs), features)), slice(self.size, None))

    @property
    def log_evidence(self) -> Array:
        return (self._effect_table if self.arms == 2 else self._baseline_table).log_mass

    @lazy
    @quiet
    def log_bayes_factor(self) -> Array:
        """The evidence, over the evidence when this arm's effect is 0 and the others keep their prior."""
        if isinstance(self._own_joint.prior, Flat):
            return super().log_bayes_factor
        if self.arms == 2:
            return self.log_evidence - integrate(AlongEffect(self._joint), self.pairs, np.zeros(self.size))[0]
        joint = self._own_joint

        def integrand(experiments: Index, u: Array) -> tuple[Array, None]:
            messages, pairs = self._messages(experiments, u), self._by_arm(experiments)[:, None]
            rest = self._likelihood.log(experiments, u) + messages.sum(axis=0) - messages
            return rest + joint.log_treated(pairs, u - joint.position(pairs)), None

        pairs = self._by_arm(np.arange(self.size))
        tied = blend(AlongEffect(joint).features(pairs, np.zeros(pairs.shape)))
        without = tabulate(integrand, shared_mesh(self.size, [tied], self._baseline_table.edges, spacing=4.5))
        return (self.log_evidence - without.log_mass).ravel()

    @quiet
    def _best_of_many(self, sign: int) -> Array:
        return best_with_shared_baseline(self._own_joint, self._baseline_mesh, sign)


class IndependentPosterior(_Integrated):
    """A prior on each arm, already multiplied into the likelihood. That leaves none on the effect."""

    def __init__(self, likelihood: Likelihood) -> None:
        super().__init__(Joint(likelihood, Flat()))

    @quiet
    def _alone(self, rows: Index) -> Table:
        mesh = mesh_for(len(rows), self._likelihood.features(rows))
        return tabulate(lambda which, u: (self._likelihood.log(rows[which], u), None), mesh)

    @lazy
    def _tables(self) -> tuple[Table, Table]:
        return self._alone(np.arange(self.size)), self._alone(self.pairs + self.size)

    @property
    def effect(self) -> Distributions:
        return self.difference

    @lazy
    def control(self) -> Distributions:
        return self._arms(self._tables[0], slice(self.size))

    @lazy
    def treated(self) -> Distributions:
        return self._arms(self._tables[1], slice(self.size, None))

    @property
    def log_evidence(self) -> Array:
        control, treated = self._tables
        return np.asarray(control.log_mass + treated.log_mass.reshape(-1, self.size).sum(axis=0))

    @quiet
    def _best_of_many(self, sign: int) -> Array:
        return best_of_independent(self._likelihood, sign)
