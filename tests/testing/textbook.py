"""Plain players as a newcomer would write them, sharing no code with the built-ins."""

import math

import numpy as np


def softmin(totals, eta):
    weights = np.exp(-eta * (totals - totals.min()))
    return weights / weights.sum()


def minimax_rate(rounds, experts):
    return math.sqrt(rounds * math.log(experts) / 2)


class Hedge:
    def __init__(self, experts, eta=0.5):
        self.experts, self.eta, self.totals, self.played = experts, eta, np.zeros(experts), 0

    def predict(self):
        return softmin(self.totals, self.eta)

    def update(self, losses):
        self.totals += losses
        self.played += 1


class Tuned(Hedge):
    def __init__(self, experts, rounds, share=1.0):
        super().__init__(experts, math.sqrt(8 * math.log(experts) / rounds))
        self.limit = share * minimax_rate(rounds, experts)

    def bound(self, t):
        return self.limit


class Leader(Hedge):
    def predict(self):
        leaders = self.totals == self.totals.min()
        return leaders / leaders.sum()


class Decreasing(Hedge):
    def predict(self):
        return softmin(self.totals, math.sqrt(4 * math.log(self.experts) / (self.played + 1)))


class Doubling(Hedge):
    def predict(self):
        period = 2 ** ((self.played + 1).bit_length() - 1)
        return softmin(self.totals, math.sqrt(8 * math.log(self.experts) / period))

    def update(self, losses):
        super().update(losses)
        if (self.played + 1).bit_count() == 1:
            self.totals[:] = 0


class AdaHedge(Leader):
    gap = 0.0

    def mix(self):
        least = self.totals.min()
        if self.gap == 0:
            return super().predict(), least
        eta = math.log(self.experts) / self.gap
        mass = np.exp(-eta * (self.totals - least))
        return mass / mass.sum(), least - math.log(mass.mean()) / eta

    def predict(self):
        return self.mix()[0]

    def update(self, losses):
        losses = losses - losses.min()
        weights, before = self.mix()
        super().update(losses)
        self.gap += max(0.0, weights @ losses - (self.mix()[1] - before))


class Sampling(Hedge):
    """Follows one expert, drawn from Hedge's weights, so Hedge's bound holds on the mean alone."""

    def __init__(self, experts, rng, share=1.0):
        super().__init__(experts)
        self.rng, self.share = rng, share

    def predict(self):
        noisy = self.eta * self.totals - self.rng.gumbel(size=self.experts)
        return (noisy == noisy.min()) * 1.0

    def bound(self, t):
        return self.share * (math.log(self.experts) / self.eta + self.eta * t / 8)


class Exp3:
    def __init__(self, experts, rounds, share=1.0):
        self.totals = np.zeros(experts)
        self.eta = math.sqrt(2 * math.log(experts) / (experts * rounds))
        self.limit = share * math.sqrt(2 * experts * rounds * math.log(experts))

    def predict(self):
        return softmin(self.totals, self.eta)

    def observe(self, expert, loss):
        self.totals[expert] += loss / self.predict()[expert]

    def bound(self, t):
        return self.limit


class Heaviest:
    def __init__(self, experts):
        self.experts = experts

    def choose(self, weights):
        return (weights == weights.max()) * 1.0


class Square:
    def value(self, prediction, outcome):
        return (prediction - outcome) ** 2

    def gradient(self, prediction, outcome):
        return 2 * (prediction - outcome)
