import hashlib
import json
import pickle
import warnings
import zipfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from pandas.testing import assert_frame_equal

from skhousing.datasets import make_house_sales
from skhousing.report import (
    MarketFile,
    fit_market,
    load_market,
    prepare_sales,
    value_homes,
)
from skhousing.report._archive import pack, unpack
from skhousing.report._cache import dump_model, library_versions, load_model
from skhousing.report._stored_sales import restore_sales, store_sales
from skhousing.schema import RowKeys

pytestmark = pytest.mark.usefixtures("few_trees")

FORMAT_1 = Path(__file__).parent / "data" / "format_1.skh"


@pytest.fixture(scope="module")
def saved(market, tmp_path_factory):
    path = tmp_path_factory.mktemp("market") / "market.skh"
    market.save(path)
    return path


def rewrite(source, target, change, reseal=False):
    """Copy an archive with changes. Resealing follows the manual's checksums."""
    with zipfile.ZipFile(source) as archive:
        parts = {name: archive.read(name) for name in archive.namelist()}
    manifest = json.loads(parts.pop("manifest.json"))
    change(manifest, parts)
    if reseal:
        market = json.dumps(manifest["market"], sort_keys=True).encode()
        manifest["sha256"] = {
            name: hashlib.sha256(content).hexdigest()
            for name, content in (parts | {"market": market}).items()
        }
    with zipfile.ZipFile(target, "w") as archive:
        archive.writestr("manifest.json", json.dumps(manifest))
        for name, content in parts.items():
            archive.writestr(name, content)
    return target


def test_a_saved_market_gives_the_same_values_without_fitting(
    market, saved, ledger, monkeypatch
):
    homes = ledger[-20:].assign(bedrooms=[np.nan, 3] * 10)
    expected = value_homes(market, homes).table()
    monkeypatch.setattr(type(market.model), "fit", None)
    loaded = load_market(saved)
    assert_frame_equal(value_homes(loaded, homes).table(), expected, check_exact=True)
    assert loaded.sales.schema == market.sales.schema
    assert loaded.describe() == market.describe()
    assert MarketFile(saved).describe().startswith(market.describe())
    assert loaded.sales.screened["label"][3].startswith(ledger["address"][3])


def test_its_parts_open_without_this_package(saved, ledger):
    with zipfile.ZipFile(saved) as archive:
        assert json.loads(archive.read("manifest.json"))["format"] == 1
        sales = pd.read_parquet(archive.open("sales.parquet"))
    for name in ["price", "address", "parcel"]:
        assert sales[name].tolist() == ledger[name][sales["row"]].tolist()


def test_a_cache_from_other_versions_is_not_read_and_the_model_is_refitted(
    market, saved, ledger, tmp_path
):
    def age(manifest, parts):
        manifest["versions"]["scikit-learn"] = "0.1"
        parts["cache/model.json"] = b"what that version wrote"

    path = rewrite(saved, tmp_path / "old.skh", age, reseal=True)
    assert "each use will refit" in MarketFile(path).describe()
    with pytest.warns(UserWarning, match=r"scikit-learn 0.1 \(now .* is refitted"):
        refitted = load_market(path)
    assert_frame_equal(
        *(value_homes(one, ledger[-20:]).values for one in (refitted, market))
    )


def test_format_1_opens_whole():
    """It was saved under the oldest supported versions. Never make it again."""
    file = MarketFile(FORMAT_1)
    assert file.versions["scikit-learn"] == "1.6.0"
    written = pd.read_csv(FORMAT_1.with_suffix(".csv"), sep=";", dtype=str)
    sales, kept = file.sales, written.drop(index=3)
    assert sales.X.index.tolist() == kept.index.tolist()
    assert sales.y.tolist() == [int(p.strip("€ ").replace(".", "")) for p in kept.price]
    for name in ["parcel", "address", "postcode", "description"]:
        assert sales.X[name].fillna("").tolist() == kept[name].fillna("").tolist()
    assert sales.X["sale_date"].dt.strftime("%d/%m/%Y").equals(kept["sale_date"])
    assert sales.screened[["price", "reason"]].loc[3].tolist() == [1, "nominal price"]
    assert sales.left_out == {"clerk": "as asked"}
    assert (sales.currency, sales.reading["formats"]["sale_date"]) == ("€", "dmy")
    assert sales.roles["id_column"] == "parcel"
    assert sales.roles["address_columns"] == ["address", "postcode"]
    assert file.equity
    assert 0.05 < file.accuracy["mdape"] < 0.25

    with warnings.catch_warnings(record=True, action="always") as caught:
        market = file.load()
    was_refitted = any("is refitted" in str(one.message) for one in caught)
    assert was_refitted == (file.versions != library_versions())
    assert market.model.regressor_.exponent_ != 1
    values = value_homes(market, sales.X, own_dates=True).values["value"]
    assert_allclose(np.median(values / sales.y), 1, atol=0.05)


def test_every_kind_of_column_is_stored_as_the_models_know_it():
    X, y = make_house_sales(60, random_state=0)
    X = X.assign(
        property_id=pd.array([None, *range(10**17, 10**17 + 59)], "Int64"),
        sale_date=X["sale_date"].dt.tz_localize("Europe/Dublin"),
        district=X["district"].astype("category"),
        bedrooms=X["bedrooms"].astype("Int64").mask(X.index == 1),
        pool=[True, False, None] * 20,
        mixed=[1, "a", 2.5, None] * 15,
        extras=[["pool", "shed"], ["shed"], []] * 20,
        row=["first", "last"] * 30,
    )
    sales = prepare_sales(X.assign(price=y))
    entries, parts = store_sales(sales)
    restored = restore_sales(json.loads(json.dumps(entries)), parts)
    assert list(restored.X) == list(X)
    assert restored.schema == sales.schema
    assert restored.describe() == sales.describe()
    before, after = (RowKeys.of(one.X, one.schema) for one in (sales, restored))
    assert_array_equal(after.rows, before.rows)
    assert_array_equal(after.ids, before.ids)


def test_a_market_of_few_buildings_without_dates_is_saved(tmp_path):
    random = np.random.default_rng(0)
    building, area = random.integers(6, size=120), random.uniform(40, 120, 120)
    table = pd.DataFrame(
        {"latitude": 53 + building / 100, "longitude": -6, "area": area}
    )
    table["price"] = area * 3000 * np.exp(building / 10 + random.normal(0, 0.05, 120))
    table["longitude"] += building % 3 / 100
    market = fit_market(prepare_sales(table))
    assert market.model.new_cluster_error_ > 0
    market.save(tmp_path / "a.skh")
    homes = table[:3].assign(latitude=[53, 53.2, np.nan])
    loaded = load_market(tmp_path / "a.skh")
    assert_frame_equal(*(value_homes(m, homes).table() for m in (loaded, market)))
    assert "randomly held-out" in loaded.describe()


def refusal(path):
    with pytest.raises(ValueError, match=f"^Cannot open {path.name}. ") as error:
        load_market(path)
    assert "\n" not in str(error.value)
    return str(error.value)


@pytest.mark.parametrize("share", [0.001, 0.5, 0.9999])
def test_a_truncated_file_is_refused(saved, tmp_path, share):
    content = saved.read_bytes()
    (tmp_path / "a.skh").write_bytes(content[: int(share * len(content))])
    assert "It is damaged" in refusal(tmp_path / "a.skh")


def test_a_changed_byte_is_refused_or_changes_nothing(market, saved, tmp_path):
    content, path, random = (
        saved.read_bytes(),
        tmp_path / "a.skh",
        np.random.default_rng(0),
    )
    # Most of the zip's own records are at its two ends.
    places = [*random.integers(-400, 100, 40), *random.integers(len(content), size=10)]
    n_refused = 0
    for place in places:
        changed = bytearray(content)
        changed[place] ^= 1 << random.integers(8)
        path.write_bytes(changed)
        try:
            assert_frame_equal(MarketFile(path).sales.X, MarketFile(saved).sales.X)
        except ValueError as error:
            assert str(error).startswith("Cannot open a.skh. It ")
            n_refused += 1
    assert n_refused > len(places) / 2


@pytest.mark.parametrize(
    "change",
    [
        lambda manifest, _: manifest["market"]["settings"].update(equity=True),
        lambda manifest, _: manifest["market"]["schema"]["columns"].pop(),
        lambda manifest, _: manifest.pop("sha256"),
        lambda manifest, _: manifest.pop("versions"),
        lambda manifest, _: manifest.update(format="1"),
        lambda _, parts: parts.update({"sales.parquet": parts["screened.parquet"]}),
        lambda _, parts: parts.update({"cache/arrays.bin": b"0"}),
        lambda _, parts: parts.update({"../run.py": b"print()"}),
        lambda _, parts: parts.pop("sales.parquet"),
    ],
)
def test_an_altered_file_is_refused(saved, tmp_path, change):
    assert "was altered" in refusal(rewrite(saved, tmp_path / "a.skh", change))


def test_a_newer_format_asks_for_an_upgrade(saved, tmp_path):
    path = rewrite(saved, tmp_path / "a.skh", lambda m, _: m.update(format=2, market=0))
    assert "It has format 2, and this release reads up to format 1" in refusal(path)


@pytest.mark.parametrize("member", [None, "xl/workbook.xml", "manifest.json"])
def test_a_foreign_file_is_refused(tmp_path, member):
    path = tmp_path / "a.skh"
    path.write_bytes(pickle.dumps({"format": 1}))
    if member:
        with zipfile.ZipFile(path, "w") as archive:
            archive.writestr(member, '{"format": 1}')
    assert "It is not a market file" in refusal(path)


def test_a_file_that_would_fill_the_memory_is_refused(tmp_path):
    with zipfile.ZipFile(tmp_path / "a.skh", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("sales.parquet", bytes(40 * 2**20))
    assert "It would expand to 40 MB" in refusal(tmp_path / "a.skh")


def test_a_real_market_that_shrinks_as_much_still_opens(tmp_path):
    parts = {"sales.parquet": bytes(20 * 2**20)}
    (tmp_path / "a.skh").write_bytes(pack({}, {}, parts))
    assert unpack(tmp_path / "a.skh")[2] == parts


def test_what_could_not_be_opened_is_not_written(market, tmp_path):
    X = market.sales.X.copy()
    X.loc[0, "description"] = "x" * 2_000_000
    with pytest.raises(ValueError, match="Cannot write a.skh.*past the limit"):
        replace(market, sales=replace(market.sales, X=X)).save(tmp_path / "a.skh")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    "node",
    [
        ["object", "subprocess.Popen", ["dict", ["list"], ["list"]]],
        ["object", "skhousing.report._market.MarketFile", ["dict", ["list"], ["list"]]],
        ["object", "skhousing.compose.np", ["dict", ["list"], ["list"]]],
        ["function", "os.system"],
        ["array", "|O", [1], "C", 0],
        ["array", "<f8", [10**12], "C", 0],
        ["booster", ["array", "|u1", [64], "C", 0]],
        ["list"],
    ],
)
def test_only_trusted_types_load_even_with_right_checksums(saved, tmp_path, node):
    def plant(_, parts):
        cache = json.loads(parts["cache/model.json"])
        if node == ["list"]:
            cache["model"] = node
        else:  # The model itself stays whole.
            cache["shared"].append(node)
        parts["cache/model.json"] = json.dumps(cache).encode()

    path = rewrite(saved, tmp_path / "a.skh", plant, reseal=True)
    assert "was altered" in refusal(path)


def test_the_cache_keeps_types_and_sharing_and_refuses_code():
    array = np.asfortranarray(np.arange(6.0).reshape(2, 3))
    value = {
        (1, "a"): [array, array, np.float32(0.1), {None}, np.inf],
        2: np.array([["é", None]], dtype=object),
        True: np.array(["2024-01-31"], "datetime64[s]"),
    }
    loaded = load_model(*dump_model(value))
    assert repr(loaded) == repr(value)
    assert loaded[1, "a"][0] is loaded[1, "a"][1]
    assert np.isfortran(loaded[1, "a"][0])
    for code in [print, lambda: 0, Path(), Path]:
        with pytest.raises(TypeError, match="cannot hold"):
            dump_model([code])
