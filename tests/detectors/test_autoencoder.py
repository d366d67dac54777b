from itertools import chain

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.neural_network import MLPRegressor

import isogrove as ig
from isogrove.detectors.autoencoder.training import Trainer

BOOK = {"optimizer": "sgd", "learning_rate": 0.01, "epochs": 100, "batch_size": 32}


def curve(n, seed=0):
    """Rows near a curve through six dimensions."""
    rng = np.random.default_rng(seed)
    t = rng.uniform(-2, 2, (n, 1))
    return np.sin(t * np.linspace(0.5, 2, 6) + np.arange(6)) + 0.03 * rng.normal(size=(n, 6))


def fit(X, *layers, **parameters):
    return ig.AutoencoderDetector(*layers, random_state=0, **parameters).fit(X)


@pytest.mark.parametrize("optimizer", ["sgd", "adam"])
@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_training_takes_the_steps_of_scikit_learns_network(optimizer):
    X = np.random.default_rng(0).normal(size=(70, 5))
    ours = Trainer([5, 7, 3, 7, 5], optimizer, 0.01, np.random.default_rng(0))
    peer = MLPRegressor(
        hidden_layer_sizes=(7, 3, 7),
        solver=optimizer,
        alpha=0,
        momentum=0,
        batch_size=32,
        shuffle=False,
        # Its loss is half a row's sum of squares, and ours is their mean. Adam ignores the scale.
        learning_rate_init=0.01 * (2 / 5 if optimizer == "sgd" else 1),
    ).partial_fit(X, X)
    for layer in ours.layers:
        layer[:, -1] = 0.1  # no unit starts on the kink, where the two choose different slopes
    peer.coefs_, peer.intercepts_ = ours.weights()
    peer.set_params(warm_start=True, max_iter=5).fit(X, X)  # with a new optimiser
    for _ in range(5):
        loss = ours.epoch(np.column_stack([X, np.ones(70)]).astype(np.float32), 32)
    assert loss == pytest.approx(2 * peer.loss_, rel=1e-4)
    for own, theirs in zip(chain(*ours.weights()), peer.coefs_ + peer.intercepts_, strict=True):
        assert_allclose(own, theirs, atol=1e-4)


def test_the_books_network():
    X = curve(300) * [1, 10, 100, 1, 1, 1] + 50
    model = fit(X, (32, 16, 8, 16, 32), **BOOK)
    assert [layer.shape[1] for layer in model.coefs_] == [32, 16, 8, 16, 32, 6]
    for losses in model.history_.values():
        assert len(losses) == 100
        assert losses[-1] < losses[0] / 2
    fresh = 3 * X[:20] - 100  # beyond the training range, and not clipped to it
    values = Z = (fresh - X.mean(axis=0)) / X.std(axis=0, ddof=1)
    for layer, bias in zip(model.coefs_, model.intercepts_, strict=True):
        output = values @ layer + bias
        values = np.maximum(output, 0)
    assert_allclose(model.anomaly_score(fresh), np.square(Z - output).sum(axis=1))
    assert model.encode(fresh).shape == (20, 8)
    assert_allclose(model.reconstruct(fresh), output * X.std(axis=0, ddof=1) + X.mean(axis=0))
    assert_allclose(model.decode(model.encode(fresh)), model.reconstruct(fresh))
    with pytest.raises(ValueError, match="the code has 8"):
        model.decode(np.zeros((1, 3)))


def test_the_defaults_learn_a_curve_that_a_gaussian_cannot():
    X, fresh = curve(1500), curve(500, 1)
    between = (fresh + fresh[::-1]) / 2
    y, rows = np.arange(1000) >= 500, np.vstack([fresh, between])
    network, gaussian = (
        ig.evaluation.roc_auc(y, model.anomaly_score(rows))
        for model in (fit(X), ig.GaussianDetector().fit(X))
    )
    assert network > 0.7 > 0.5 > gaussian


def test_the_defaults_stop_early_and_do_not_learn_the_anomalies():
    X = np.random.default_rng(0).normal(size=(1000, 6))
    X[:50] = 5 + 0.1 * X[:50]
    model = fit(X)
    assert len(model.history_["loss"]) < 100
    assert model.anomaly_score(X[:50]).min() > np.quantile(model.anomaly_score(X[50:]), 0.99)


def test_categories_are_reconstructed_as_categories():
    X = curve(600)
    frame = pd.DataFrame(X).add_prefix("x").assign(side=np.where(X[:, 0] > 0, "up", "down"))
    model = fit(frame)
    codes = frame["side"].map(model.schema_.features[-1].categories)
    assert np.mean(model.reconstruct(frame)[:, -1] == codes) > 0.95


def test_progress_and_no_validation(capsys):
    fit(curve(100), epochs=2)
    assert capsys.readouterr() == ("", "")
    model = fit(curve(100), epochs=3, validation_split=0, verbose=True)
    lines = capsys.readouterr().err.splitlines()
    assert lines[-1] == f"epoch 3/3: loss {model.history_['loss'][-1]:.5g}"
    assert (len(lines), model.history_["val_loss"]) == (3, [])


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("epochs", [None, 1, 20])
@pytest.mark.parametrize(("optimizer", "rate"), [("sgd", 50.0), ("sgd", 1e9), ("adam", 1e6)])
def test_divergence_is_an_error(optimizer, rate, epochs):
    with pytest.raises(ValueError, match=r"diverged.*lower learning_rate"):
        fit(curve(300), optimizer=optimizer, learning_rate=rate, epochs=epochs)


@pytest.mark.parametrize(
    "bad",
    [
        *({"hidden_layers": value} for value in ("deep", 8, (), (4, 0), (10**5, 10**5))),
        {"optimizer": "lbfgs"},
        {"learning_rate": 0},
        {"epochs": 0},
        {"batch_size": 0},
        {"validation_split": 1},
    ],
)
def test_a_bad_parameter_is_named(bad):
    with pytest.raises(ValueError, match=next(iter(bad))):
        fit(curve(50), **bad)
