"""Pickled results: those of this version, and those of the release before it."""

import pickle
import pickletools

import pytest
from numpy.testing import assert_array_equal, assert_equal

import dbscan
from stored_cases import ESTIMATORS, FITS, LINE, STORED, fit_all


@pytest.fixture(scope="module")
def fresh():
    return fit_all()


@pytest.fixture(scope="module", params=["released", "stored again", "current"])
def opened(request, fresh):
    results = fresh if request.param == "current" else pickle.loads(STORED.read_bytes())
    return results if request.param == "released" else pickle.loads(pickle.dumps(results))


@pytest.mark.parametrize("name", FITS)
def test_a_clustering_opens_and_predicts(name, opened, fresh):
    (result, predicted), (expected, _) = opened["fit", name], fresh["fit", name]
    _, new, _, _, rows = FITS[name]
    assert repr(result) == repr(expected)
    assert_equal(*(list(each.table().to_dict().values()) for each in (result, expected)))
    assert_array_equal(result.kind, expected.kind)
    assert result.predict(new, **rows).tolist() == predicted
    assert len(set(predicted)) > 1


@pytest.mark.parametrize("name", ESTIMATORS)
def test_an_estimator_opens_and_predicts(name, opened):
    model, predicted = opened["estimator", name]
    assert model.labels_.tolist() == [1, 0, 0, 0, 1, 1, -1, 0]
    assert model.predict(ESTIMATORS[name][1]).tolist() == predicted == [1, 0, -1, -1, -1, -1, -1, 1]


def test_a_sweep_opens(opened, fresh):
    for name in ("eps", "n_clusters", "n_core", "n_noise"):
        assert_array_equal(getattr(opened["sweep"], name), getattr(fresh["sweep"], name))
    assert repr(opened["sweep"]).endswith(("87.5%", "nan%"))  # The first format has no shares.


def test_names_are_kept(opened):
    with pytest.raises(ValueError, match="fitted order"):
        opened["fit", "plain"][0].predict(FITS["plain"][1][["lon", "lat"]])


def test_pickles_name_only_public_classes(fresh):
    operations = pickletools.genops(pickle.dumps(fresh))
    assert {text for _, text, _ in operations if "dbscan" in str(text)} == {"dbscan"}


def test_a_pickle_from_a_later_release_is_refused():
    result = dbscan.fit(LINE, 1, 3)
    with pytest.raises(ValueError, match=r"format 99.*upgrade"):
        result.__setstate__(result.__getstate__() | {"version": 99})
    state = dbscan.DBSCAN().fit(LINE[:, None]).__getstate__()
    state["_model"]["version"] = 99
    with pytest.raises(ValueError, match="format 99"):
        dbscan.DBSCAN().__setstate__(state)
