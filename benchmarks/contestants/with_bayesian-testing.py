import work
from bayesian_testing.experiments import BinaryDataTest


def _test(arms):
    test = BinaryDataTest()
    for index, (successes, trials) in enumerate(arms):
        test.add_variant_data_agg(str(index), totals=trials, positives=successes)
    return test


def one_test():
    tests = work.one_at_a_time(100)
    return lambda: [_test([(k0, n0), (k1, n1)]).evaluate() for k0, n0, k1, n1 in tests], len(tests)


def ten_arms():
    arms = work.ten_arms()
    return lambda: _test(arms).probabs_of_being_best(), 1
