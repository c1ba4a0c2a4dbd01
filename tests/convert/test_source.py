import subprocess
import sys
import zipfile

import pytest

from hyst_models.errors import CorpusError

SHEET = "dialogue,user,size\n1,A large one,large\n"


def write_zip(path, members):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return path


def test_a_zip_is_read_and_never_extracted(tmp_path, run_convert):
    archive = write_zip(tmp_path / "orders.zip", {"orders/train.csv": SHEET, "../stray.txt": "x"})
    assert list(run_convert(archive).splits) == ["train"]
    assert list(tmp_path.iterdir()) == [archive]
    assert not (tmp_path.parent / "stray.txt").exists()


def test_a_zip_over_the_compression_ratio_is_rejected(tmp_path, run_convert):
    archive = write_zip(tmp_path / "big.zip", {"data.json": b" " * 33_000_000})
    with pytest.raises(CorpusError, match="unpacks to over 32,000,000 bytes"):
        run_convert(archive)


@pytest.mark.parametrize(
    ("files", "given", "message"),
    [
        ({"a.txt": ""}, "absent", "There is no file or directory"),
        ({"a.txt": ""}, ".", "not one that hyst knows"),
        ({"a.zip": "PK"}, "a.zip", "cannot be read"),
        ({"a.tar.gz": "x"}, "a.tar.gz", "cannot be read"),
        ({"a.zip": "PK"}, ".", "Give the archive itself"),
        ({"a.xlsx": "PK"}, "a.xlsx", "as CSV"),
        ({"data.json": '{"A1.json": {"log": ['}, ".", "truncated"),
        ({"data.json": {"A1.json": {"log": [{"text": 1}]}}}, ".", r"'A1'.*log\[0\].text"),
        ({"data.json": {}}, ".", "holds no dialogues"),
        ({"data.json": {}, "woz_test_en.json": []}, ".", "several corpora"),
    ],
)
def test_a_bad_source_is_explained_and_writes_nothing(
    write_source, run_convert, tmp_path, files, given, message
):
    with pytest.raises(CorpusError, match=message):
        run_convert(write_source(files) / given, out=tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_a_changed_output_needs_overwrite(write_source, run_convert, tmp_path):
    source, out = write_source({"orders.csv": SHEET}), tmp_path / "out"
    first = run_convert(source, out=out).splits
    assert run_convert(source, out=out).splits == first
    (out / "dialogues.jsonl").write_text("reviewed")
    with pytest.raises(CorpusError, match="--overwrite"):
        run_convert(source, out=out)
    assert (out / "dialogues.jsonl").read_text() == "reviewed"
    assert run_convert(source, "--overwrite", out=out).splits == first


def test_a_dev_share_holds_out_the_same_dialogues_in_any_order(write_source, run_convert):
    rows = [f"{n},A large one,large" for n in range(20)]
    dev_ids = []
    for order in (rows, rows[::-1]):
        source = write_source({"orders.csv": "\n".join(["dialogue,user,size", *order])})
        splits = run_convert(source, "--dev-share", "0.2").splits
        assert (len(splits["train"]), len(splits["dev"])) == (16, 4)
        dev_ids.append(set(splits["dev"]))
    assert dev_ids[0] == dev_ids[1]


def test_converting_needs_no_torch():
    code = "import sys, hyst_training.convert.layouts; sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
