"""Files as people save them give the same set as clean ones, or a refusal that names the cause."""
import gzip
import io
import json
import pickle
import zipfile

import numpy as np
import pytest
from support.simulate import csv, frames, loaded, npy, npz, saved

X, LABELS = frames(12, width=9)
X = (np.round(X * 8) / 16).astype("f")
CLEAN = csv(X, LABELS)
HEAD, *LINES = CLEAN.splitlines()


def lines(*parts):
    return "".join(line + "\n" for line in parts)


def versioned(version):
    return saved(lambda out: np.lib.format.write_array(out, X, version))


TABLES = {
    "clean": CLEAN,
    "bom": "\ufeff" + CLEAN,
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "unended": CLEAN.rstrip(),
    "tabs": CLEAN.replace(",", "\t"),
    "spaces": CLEAN.replace(",", "  "),
    "padded": CLEAN.replace(",", " , "),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "sep line": "sep=;\n" + CLEAN.replace(",", ";"),
    "quoted": lines(*('"' + line.replace(",", '","') + '"' for line in [HEAD, *LINES])),
    "index": lines("," + HEAD, *(f"{i},{line}" for i, line in enumerate(LINES))),
    "numeric header": lines("label,0,1,2,3,4,5,6,7,8", *LINES),
    "joined numeric header": lines("label,0,1,2,3,4,5,0,1,2", *LINES),
    "y": npz(features=X, y=LABELS),
    "no header": lines(*LINES),
    "title": lines("Tour of the lab", "", HEAD, *LINES),
    "blank rows": lines(HEAD, "", *LINES[:5], "," * 9, *LINES[5:], ""),
    "trailing commas": CLEAN.replace("\n", ",\n"),
    "joined": lines(HEAD, *LINES[:5], HEAD, *LINES[5:]),
    "capital": CLEAN.replace("label", "Label"),
    "gzip": gzip.compress(CLEAN.encode()),
    "json": json.dumps({"features": X.tolist(), "labels": LABELS.tolist()}, indent=1),
    "json with bom": "\ufeff" + json.dumps({"cues": {"features": X.tolist()}, "labels": [*LABELS]}),
    "libsvm": lines(
        *(y + "".join(f" {j + 1}:{v}" for j, v in enumerate(x) if v) for y, x in zip(LABELS, X))
    ),
    "compressed npz": saved(np.savez_compressed, features=X, labels=LABELS.astype("S")),
}
ARRAYS = {
    "fortran": npy(np.asfortranarray(X)),
    "big-endian": npy(X.astype(">f8")),
    "half": npy(X.astype("f2")),
    "version 2": versioned((2, 0)),
    "version 3": versioned((3, 0)),
    "unnamed npz": saved(np.savez, X),
    "savetxt": saved(np.savetxt, X),
    "bare json": json.dumps(X.tolist()),
}


def stored(api, body, **query):
    api.put("/v1/targets/t", body, replace=True, **query)
    return loaded(api.get("/v1/targets/t/rows"))


def test_every_form_gives_the_same_set(api):
    for name, body in (TABLES | ARRAYS).items():
        back = stored(api, body)
        assert np.array_equal(back["features"], X), name
        assert name in ARRAYS or list(back["labels"]) == list(LABELS), name


def test_arrays_of_every_type_and_layout(api):
    random = np.random.default_rng(0)
    for dtype in "i1 u1 <i2 >u2 >i4 u4 i8 >u8 >f2 >f4 f8 ?".split():
        x = random.integers(0, 100, random.integers(1, 9, 2)).astype(dtype)
        x = np.asfortranarray(x) if random.random() < 0.5 else x
        assert np.array_equal(stored(api, npy(x))["features"], x), dtype
    assert stored(api, npy(X[0]))["features"].shape == (1, 9)
    assert list(stored(api, npz(features=X[:2], labels=[3.0, 4.5]))["labels"]) == ["3", "4.5"]


def test_reply_says_what_was_understood(api):
    body = lines(
        "timestamp,x,y,yaw,room,remark,a,b", *(f"{i},1,2,3,hall,fine,{i},5" for i in range(4))
    )
    reply = api.put("/v1/sources/s", body, label_column="room")
    assert reply["read"] == {"format": "csv", "rows": 4, "ignored": ["remark"]}
    assert reply["cues"]["features"]["width"] == 2 and reply["labels"] == {"hall": 4}
    assert reply["meta"][:4] == ["timestamp", "x", "y", "yaw"]


def spoiled(value):
    x = X.astype("d")
    x[3, 2] = value
    return x


def archive(**files):
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w") as zipped:
        for name, content in files.items():
            zipped.writestr(name, content)
    return out.getvalue()


REFUSED = [
    (npy(spoiled(np.nan)), "row 3, column 2"),
    (npy(spoiled(-np.inf)), "row 3, column 2"),
    (npy(spoiled(1e39)), "row 3, column 2"),
    (csv(spoiled(np.nan)), "Line 5 (row 4), column 3"),
    (csv(spoiled(1e39)), "Line 5 (row 4), column 3"),
    (csv(spoiled(777)).replace("777.0", "wet"), '"wet"'),
    (csv(spoiled(777)).replace("777.0", ""), "empty"),
    (json.dumps(spoiled(777).tolist()).replace("777.0", '"7"'), "row 3, column 2"),
    (json.dumps(spoiled(1e39).tolist()), "row 3, column 2"),
    ("[[1, 2], [3]]", "Row 1"),
    ("[[1, 2], [3, 4]", "Not valid JSON"),
    (CLEAN.replace("\n", ""), "--data-binary"),
    (lines(HEAD, *LINES, "hall,1,2"), "Line 14"),
    ("a;b\n1,234;2\n5,678;3\n", "decimal=comma"),
    ("a;b\n1.5;2\n5,5;3\n", "one decimal mark"),
    (CLEAN.encode("utf-16"), "UTF-16"),
    (CLEAN.replace("kitchen", "Küche").encode("latin-1"), "UTF-8"),
    (npy(np.array([{}, 1], dtype=object)), "pickle"),
    (pickle.dumps(X), "pickle"),
    (npy(X)[:-5], "bytes"),
    (npz(features=X)[:-30], "cut short"),
    (gzip.compress(npy(X))[:-20], "gzip"),
    (npy(np.ones((2, 3, 4))), "dimensions"),
    (npy(X.astype("c8")), "complex"),
    (npy(X[:0]), "no rows"),
    (npz(features=X, labels=LABELS[:5]), "5 rows"),
    (archive(sheet="1,2"), "no .npz"),
    (CLEAN + "Total" + ",1" * 9, "totals"),
    (b"", "no data"),
]


def test_bad_files_are_refused_by_cause_and_leave_nothing(api):
    for body, words in REFUSED:
        problem = api.refused("PUT", "/v1/targets/t", body)
        assert problem["status"] == 422 and words in problem["detail"], (words, problem)
    assert api.get("/v1/targets")["total"] == 0


@pytest.mark.parametrize("decimal, value", [("comma", 1.234), ("point", None)])
def test_option_settles_an_ambiguous_number(api, decimal, value):
    reply = api.call("PUT", "/v1/targets/t", "a;b\n1,234;2\n", decimal=decimal)
    if value:
        assert loaded(api.get("/v1/targets/t/rows"))["features"][0, 0] == np.float32(value)
    else:
        assert reply.status == 422


def test_large_table_reads_like_a_small_one(api):
    x, labels = frames(4000, width=30)
    for kitchen in "kitchen", '"kit, chen"', '"kit\nchen"':
        back = stored(api, csv(x, labels).replace("kitchen", kitchen))
        assert np.array_equal(back["features"], x)
        assert list(back["labels"]) == [y.replace("kitchen", kitchen.strip('"')) for y in labels]
    x[3456, 7] = np.nan
    assert "Line 3458 (row 3457), column 8" in api.refused("PUT", "/v1/targets/u", csv(x))["detail"]
