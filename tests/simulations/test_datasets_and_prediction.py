import hashlib
import threading
from dataclasses import replace
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import numpy as np
import pooch
import pytest
from sklearn.neighbors import KNeighborsRegressor

from rcls import RCLS
from simulations import draw_sample
from simulations.data.prediction import Protocol, Splits
from simulations.data.published import BANK_NOTES, EVAPORATION, TABLE_2, MissingDataError
from simulations.models import UNEVEN
from simulations.user.estimators import as_estimator

PROTOCOL = Protocol((1, 2, 3), (2, 6), folds=3, max_held=500)
DATA = draw_sample(UNEVEN.correlated(), 600, 0)
SPLIT = draw_sample(Splits("data", DATA.X, DATA.y), 600, 0)


@pytest.mark.parametrize(
    ("published", "shape", "mean"),
    [
        *zip(
            TABLE_2.values(),
            [(7393, 11), (1197, 7), (506, 12), (1030, 8), (3338, 16), (307, 6)],
            [0.995, 174e3, 12.7, 35.8, 115, 10.5],
            strict=True,
        ),
        (BANK_NOTES, (200, 6), 0.5),
        (EVAPORATION, (46, 10), None),
    ],
)
def test_the_data_are_those_of_the_papers(published, shape, mean, monkeypatch):
    monkeypatch.setattr(pooch, "os_cache", lambda name: pytest.skip("RCLS_DATA_DIR is not set"))
    try:
        X, y = published.load()
    except MissingDataError as error:
        pytest.skip(str(error))
    assert X.shape == shape
    assert mean is None or y.mean() == pytest.approx(mean, rel=0.005)


def test_a_download_is_checked_and_made_once(tmp_path, monkeypatch):
    monkeypatch.delenv("RCLS_DATA_DIR", raising=False)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr(pooch, "os_cache", lambda name: tmp_path / "cache")
    (tmp_path / "notes.csv").write_bytes(content := b"2,1\n5,0\n6,1\n")
    published = replace(BANK_NOTES, address="notes.csv", sha256=hashlib.sha256(content).hexdigest())
    with HTTPServer(
        ("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)
    ) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        host = f"http://127.0.0.1:{server.server_port}/"
        with pytest.raises(MissingDataError, match="wrong checksum"):
            replace(published, sha256="0" * 64).load(host)
        published.load(host)
        server.shutdown()
    assert published.load(host)[1].tolist() == [0, 1]
    with pytest.raises(MissingDataError, match=r"other.csv is missing.*RCLS_DATA_DIR"):
        replace(published, address="other.csv").load(host)


def test_one_query_gives_the_error_of_every_k():
    fold = PROTOCOL.outer(SPLIT)
    for k, mse in enumerate(fold.knn_mse(np.eye(4), 5), start=1):
        predictions = KNeighborsRegressor(k).fit(fold.X, fold.response).predict(fold.X_held)
        assert mse == pytest.approx(np.mean((predictions - fold.y_held) ** 2))


def test_scaling_and_selection_never_see_the_test_rows():
    X, y = SPLIT.X.copy(), SPLIT.y.copy()
    X[510:] *= 1e3
    y[510:] = 1e6
    clean, poisoned = (PROTOCOL.score(RCLS(), s) for s in (SPLIT, replace(SPLIT, X=X, y=y)))
    assert clean["d"] == 2
    assert {**clean, "rmse": 0} == {**poisoned, "rmse": 0}
    seen = [PROTOCOL.outer(s).X for s in (SPLIT, replace(SPLIT, X=X))]
    np.testing.assert_array_equal(*seen)


def test_a_users_method_is_tried_up_to_the_d_it_can_give():
    def one_direction(X, y, d):
        return RCLS().fit(X, y).components_.T

    assert PROTOCOL.score_as_given(as_estimator(one_direction), SPLIT)["d"] == 1
