"""Each ordinary way of saving a table reads as the table, or gets a message with the cause."""

import gzip
import pickle

import numpy as np
import pandas as pd
import pytest

from pctl.data import memory
from pctl.data.readers import blocks, parquet
from pctl.errors import PctlError
from tests.data.loading import contents, read, unfolded, values

RANDOM = np.random.default_rng(0)
CLEAN = pd.DataFrame(
    {
        "time": pd.date_range("2024-03-10", periods=120, freq="h"),
        "temp": RANDOM.normal(500, 900, 120).round(2),
        "door": RANDOM.integers(0, 2, 120),
        "mode": RANDOM.choice(["café", "idle, warm", 'say "hi"\nagain'], 120),
    }
)


def csv(frame=CLEAN, **options):
    return frame.to_csv(index=False, lineterminator="\n", **options)


def with_temp(style, **options):
    return csv(CLEAN.assign(temp=CLEAN.temp.map(style)), **options)


HEADER, BODY = csv().split("\n", 1)
SAVED = {
    "semicolons and decimal commas": csv(sep=";", decimal=","),
    "quoted decimal commas": csv(decimal=","),
    "tabs": csv(sep="\t"),
    "bars": csv(sep="|"),
    "all quoted": csv(quoting=1),
    "BOM and sep line": "\ufeffsep=;\n" + csv(sep=";"),
    "title": "Plant 4, March\n\n" + csv(),
    "padded metadata": "Site,North,,\nExported,2024-04-01,,\n,,,\n" + csv(),
    "comments": "# logger 2, v1\n" + csv() + "# end\n",
    "group row": ",Sensors,Sensors,\n" + csv(),
    "units row": f"{HEADER}\n,°C,,\n{BODY}",
    "empty rows": f"{HEADER}\n\n,,,\n{BODY}\n,,,\n",
    "totals": csv() + "Total,99,3,\n",
    "index column": CLEAN.set_index("time").rename_axis(None).to_csv(),
    "newest first": csv(CLEAN[::-1]),
    "yes and no": csv(CLEAN.assign(door=CLEAN.door.map({0: "No", 1: "Yes"}))),
    "true and false": csv(CLEAN.assign(door=CLEAN.door == 1)),
    "day first": csv(date_format="%d/%m/%Y %H:%M"),
    "month first": csv(date_format="%m/%d/%y %I:%M %p"),
    "month names": csv(date_format="%d-%b-%Y %H:%M:%S"),
    "long dates": csv(date_format="%a, %B %d, %Y %H:%M"),
    "compact dates": csv(date_format="%Y%m%d%H%M"),
    "serial dates": csv(CLEAN.assign(time=np.round(45361 + np.arange(120) / 24, 6))),
    "thousands": with_temp("{:,.2f}".format),
    "thousands points": with_temp(lambda v: f"{v:,.2f}".translate({44: 46, 46: 44}), sep=";"),
    "units": with_temp("{} °C".format),
    "accounting": with_temp(lambda v: f"${v:,.2f}" if v > 0 else f"(${-v:,.2f})"),
}


@pytest.fixture
def saved(tmp_path):
    def save(content, name="data.csv"):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return tmp_path / name

    return save


@pytest.mark.parametrize("way", SAVED)
def test_ways_of_saving_csv(saved, way):
    assert contents(read(saved(SAVED[way]))) == contents(read(CLEAN))


def test_the_clean_table_is_read_as_it_is():
    for name in ("temp", "door", "mode"):
        assert values(read(CLEAN), name) == list(CLEAN[name])


def test_other_formats(tmp_path, saved):
    CLEAN.to_parquet(tmp_path / "a.parquet", row_group_size=50)
    CLEAN.set_index("time").rename_axis(None).to_parquet(tmp_path / "b.parquet")
    CLEAN.to_json(tmp_path / "a.jsonl", orient="records", lines=True, date_format="iso")
    CLEAN.to_json(tmp_path / "a.json", orient="records", date_format="iso")
    CLEAN.to_excel(tmp_path / "a.xlsx", index=False, startrow=2, startcol=1)
    saved(gzip.compress(csv().encode()), "a.CSV.GZ")
    frames = [CLEAN.convert_dtypes(), CLEAN.astype(object), CLEAN.astype({"mode": "category"})]
    for data in [*tmp_path.iterdir(), *frames]:
        assert contents(read(data)) == contents(read(CLEAN)), data


def test_the_sheet_with_the_data_is_read_and_named(tmp_path):
    with pd.ExcelWriter(tmp_path / "a.xlsx") as book:
        pd.DataFrame({"About": ["Plant 4", "March"]}).to_excel(
            book, sheet_name="Notes", index=False
        )
        CLEAN.to_excel(book, sheet_name="Hours", index=False)
    dataset = read(tmp_path / "a.xlsx")
    assert contents(dataset) == contents(read(CLEAN))
    assert "'Hours'. --sheet picks another: Notes" in dataset.notes[0]
    assert values(read(tmp_path / "a.xlsx", sheet="Notes"), "About") == ["Plant 4", "March"]


def test_a_decimal_comma_leaves_the_true_numbers_of_a_sheet_alone(tmp_path):
    pd.DataFrame({"x": [1.234, 2.5], "y": ["1.234", "2,5"]}).to_excel(tmp_path / "a.xlsx")
    dataset = read(tmp_path / "a.xlsx", decimal=",")
    assert (values(dataset, "x"), values(dataset, "y")) == ([1.234, 2.5], [1234, 2.5])


@pytest.mark.parametrize("slip", ["lab test", "Lab test.", "Lab  test", "Ｌａｂ ｔｅｓｔ"])
def test_a_rare_spelling_of_a_label_is_the_usual_one(slip):
    log = pd.DataFrame({"time": range(20), "event": [slip, "Triage"] + ["Lab test", "Triage"] * 9})
    dataset = read(log)
    assert contents(dataset) == contents(read(log.replace(slip, "Lab test")))
    assert f"{slip!r} was read as 'Lab test'" in dataset.notes[0]


def test_codes_and_common_spellings_stay_apart():
    events = ["Stop", "STOP", "id7a"] * 9 + ["id7A"]
    dataset = read(pd.DataFrame({"time": range(28), "event": events}))
    assert set(dataset.flags) == set(events)
    assert "'Stop' and 'STOP' are both common" in dataset.notes[0]


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_another_encoding_needs_its_name(saved, encoding):
    path = saved(csv().encode(encoding))
    assert contents(read(path, encoding=encoding)) == contents(read(CLEAN))
    with pytest.raises(PctlError, match="--encoding"):
        read(path)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("0.5,3\n1.5,4\n", {"0": [0.5, 1.5], "1": [3, 4]}),
        ("0,1,2\n5,6,7\n8,9,3\n", {"0": [5, 8], "1": [6, 9], "2": [7, 3]}),
        ("2019,2020\n5,6\n8,9\n", {"2019": [5, 8], "2020": [6, 9]}),
        ("a,101,205\n5,6,7\n8,9,3\n", {"a": [5, 8], "101": [6, 9], "205": [7, 3]}),
        ("a,a\n5,6\n8,9\n", {"a": [5, 8], "a_2": [6, 9]}),
        ("t,y,n\n0,1,0\n1,0,1\n2,0,0\n", {"y": [1, 0, 0], "n": [0, 1, 0]}),
        ("a,b\nx,w\nz,w\n", {"a": ["x", "z"], "b": ["w", "w"]}),
        ("a,b\n-,-\n2,3\n4,5\n", {"a": [2, 4], "b": [3, 5]}),
        (" 0.5   3\n11.5  14\n", {"0": [0.5, 11.5], "1": [3, 14]}),
        ("a\n1,5\n2,25\n", {"a": [1.5, 2.25]}),
        ("a,b\r2,3\r4,5\r", {"a": [2, 4], "b": [3, 5]}),
        ("a,b\n2,3,\n4,5,\n", {"a": [2, 4], "b": [3, 5]}),
        ("a,b\n2,1\n,\n4,0\n", {"a": [2, None, 4], "b": [1, None, 0]}),
        (
            "a,b\n2,None\n-,x\n#DIV/0!,NA\n4,x\n",
            {"a": [2, None, None, 4], "b": ["None", "x", None, "x"]},
        ),
        ("a,b\n" + "1,M\n2,F\n3+,F\n" * 3, {"a": ["1", "2", "3+"] * 3, "b": ["M", "F", "F"] * 3}),
    ],
)
def test_small_files(saved, text, expected):
    found = contents(read(saved(text)))
    assert {name: column[""] for name, column in found.items() if name} == expected


@pytest.mark.parametrize(
    ("text", "message", "options", "expected"),
    [
        (
            "x\n2.5\n3.5\nca. 4\n5\n",
            r"line 4: 'ca. 4' .*\n.*--missing",
            {"missing": "ca. 4"},
            [2.5, 3.5, None, 5],
        ),
        ("x\n2 kg\n3 kg\n4 lb\n", "line 4: '4 lb'", {"missing": "4 lb"}, [2, 3, None]),
        (
            'x,y\n"1,234",0\n"2,500",1\n',
            r"line 2: '1,234' .*\n.*--decimal",
            {"decimal": "."},
            [1234, 2500],
        ),
        (
            "x;y\n1.234;0\n900;1\n",
            r"line 2: '1.234' .*\n.*--decimal",
            {"decimal": ","},
            [1234, 900],
        ),
        (
            'x,y\n1.234,"2,5"\n900,"1.000,25"\n',
            r"line 2: '1.234' .*\n.*--decimal",
            {"decimal": ","},
            [1234, 900],
        ),
        (
            "d,x\n01/02/2024,5\n03/02/2024,6\n04/02/2024,7\n",
            r"line 2: '01/02/2024' .*\n.*day-first",
            {"date_format": "day-first"},
            [5, None, 6, 7],
        ),
        (
            "d,x\n" + "".join(f"24/03/{d:02},{d}\n" for d in range(2, 22)),
            "start or end with its year",
            {"date_format": "%y/%m/%d"},
            list(range(2, 22)),
        ),
    ],
)
def test_what_is_ambiguous_names_the_option_that_settles_it(
    saved, text, message, options, expected
):
    with pytest.raises(PctlError, match=message):
        values(read(saved(text)), "x")
    assert values(read(saved(text), **options), "x") == expected


@pytest.mark.parametrize(
    ("content", "name", "message"),
    [
        ("", "a.csv", "a.csv: The file is empty"),
        ("a,b\n", "a.csv", "no rows of data"),
        ("a,b\n1,2\n3,4\n\n5,6,7\n8,9\n", "a.csv", "Line 5 has 3 fields"),
        ('a,b\n1,x\n2,"y\n3,z\n4,z\n5,z\n', "a.csv", "quote before 'y' is not closed"),
        ("t,x\n2024-01-30,2\n2024-01-31,2\n2024-02-30,3\n", "a.csv", "line 4: '2024-02-30'"),
        ("t,x\n2024-01-30,2\n2024-01-31,2\n2024-13-01,3\n", "a.csv", "line 4: '2024-13-01'"),
        ("t,x\n2024-01-30 10:00Z,2\n2024-01-31 10:00,3\n", "a.csv", "line 3: .* no offset"),
        (
            "year,month,day,x\n2023,2,28,5\n2023,2,29,6\n",
            "a.csv",
            r"line 3: datetime\(2023, 2, 29\)",
        ),
        ('{"a": 1}\n{"a": \n', "a.jsonl", "Line 2 is not valid JSON"),
        ("text", "a.parquet", "a.parquet: Cannot read"),
        ("text", "a.xlsx", "a.xlsx: Cannot open"),
        ("text", "a.csv.gz", "a.csv.gz: Cannot read"),
    ],
)
def test_broken_files(saved, content, name, message):
    with pytest.raises(PctlError, match=message):
        read(saved(content, name))


def test_missing_things_get_a_suggestion(saved):
    path = saved(csv())
    with pytest.raises(PctlError, match=r"Did you mean data\.csv"):
        read(path.with_name("date.csv"))
    with pytest.raises(PctlError, match="Did you mean mode"):
        read(path, entity="Mode")


def test_names_of_entities_stay_as_written(saved):
    dataset = read(saved("case,t,event\nNA,1,1\n007,2,02\n7,3,2\nNA,4,2\n"), entity="case")
    assert dataset.axis.entities == ("NA", "007", "7")
    assert dataset.flags == ["1", "02", "2"]


def test_long_and_dotted_numbers_stay_apart_as_names(saved):
    big = 2**53
    rows = f"{big},1,1.1\n{big + 1},2,1.10\n,3,1.1\n{big},4,1.10\n{big + 1},5,1.1\n"
    dataset = read(saved("case,t,event\n" + rows), entity="case", event="event")
    assert dataset.axis.entities == (str(big), str(big + 1))
    assert dataset.flags == ["1.1", "1.10"]


def test_files_may_differ_in_the_case_of_their_header(saved):
    parts = [saved(csv(CLEAN[:50])), saved(csv(CLEAN[50:].rename(columns=str.upper)), "e.csv")]
    saved("cause,effect\ndoor,temp\n", "data.truth.csv")
    assert contents(read(parts)) == contents(read(parts[0].parent)) == contents(read(CLEAN))


def test_a_sentinel_is_an_empty_cell():
    frame = pd.DataFrame({"x": [2.5, -999, 4], "flag": [1, 0, -999], "debt": [-999, -700, 3]})
    assert "-999 is read as a number in x, flag. " in read(frame).notes[-1]
    found = contents(read(frame, missing=-999))
    assert (found["x"][""], found["flag"][""]) == ([2.5, None, 4], [1, 0, None])


def test_small_blocks_and_no_memory_give_the_same_result(saved, monkeypatch):
    frame = pd.concat([CLEAN] * 4, ignore_index=True).drop(columns="time")
    frame["late"] = [0, 1] * 200 + [2.5] * 80
    frame["worded"] = ["1", "2"] * 100 + ["low"] * 280
    frame["sparse"] = [None] * 400 + [1] * 80
    expected = contents(read(frame))
    monkeypatch.setattr(blocks, "BLOCK_BYTES", 1500)
    monkeypatch.setattr(memory, "total_memory", lambda: 0)
    dataset = read(saved(csv(frame)))
    assert isinstance(dataset.columns["temp"].values, np.memmap)
    assert contents(dataset) == expected


@pytest.mark.parametrize("key", ["site", "day"])
def test_workers_read_the_partitions_of_a_data_set(tmp_path, monkeypatch, key):
    panel = pd.concat([CLEAN.assign(site="a b"), CLEAN[7:90].assign(site="NA", door=1)])
    panel["day"] = panel.time.dt.day
    panel.reset_index(drop=True).to_parquet(
        tmp_path, partition_cols=[key], index=False, row_group_size=13
    )
    monkeypatch.setattr(parquet, "PIECE_ROWS", 20)
    sent = []

    def remote(function, tasks):
        for task in tasks:
            sent.append(pickle.dumps((function, task)))
            work, argument = pickle.loads(sent[-1])
            yield pickle.loads(pickle.dumps(work(argument)))

    dataset = read(tmp_path, mapper=remote)
    assert len(sent) > len(dataset.sources) > 1
    assert max(map(len, sent)) < 1000
    assert contents(dataset) == contents(read(panel))
    assert unfolded(dataset, "door")["NA"] == [1] * 83


def test_the_digest_follows_the_content(saved):
    digest = read(saved(csv())).digest
    assert read(saved(csv(), "copy.csv"), step="2h").digest == digest
    changes = [CLEAN.assign(door=1 - CLEAN.door), CLEAN.replace("café", "cafe"), CLEAN[:-1]]
    assert len({digest, *(read(saved(csv(frame))).digest for frame in changes)}) == 4
