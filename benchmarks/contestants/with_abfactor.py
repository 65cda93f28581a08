import work
from abfactor import Analysis, DefaultFixedEffects, Proportion, Stats


def one_test():
    tests = work.one_at_a_time(20)

    def run():
        for k0, n0, k1, n1 in tests:
            stats = Stats.from_arrays(arms=["control", "b"], n=[[n0, n1]], converted=[[k0, k1]])
            analysis = Analysis(
                Proportion("converted"), baseline=(k0 + 1) / n0, prior=DefaultFixedEffects(r=0.1)
            )
            analysis.fit(stats).summary()

    return run, len(tests)
