"""S3's guide, "Deleting object versions": a DELETE with no version's id only adds a marker."""

import pytest
from on_s3 import proxy, refusal, s3p  # noqa: F401
from project import day

# ruff: noqa: F811


@pytest.fixture
def kept(s3p):
    s3p.bucket.keep_versions()
    s3p.top = s3p.top.replace("/history", "/a+b c")
    s3p.configure('key = ["id"]\nretain = "1d"')
    for n in (1, 2, 3):
        s3p.deliver(n, f"id,v\n1,{n}\n")
        s3p.run()
    return s3p


def test_what_retention_drops_is_gone_after_the_clean_up(kept):
    before = set(kept.bucket.keys("a+b c/s/t/kind="))
    assert "versions-left" not in kept.varve("compact", "--grace", "0s").stderr
    assert before - set(kept.bucket.keys()) and kept.bucket.hidden_keys("a+b c/s/t/kind=") == []
    assert kept.rows() == [("1", "3")]


def test_versions_that_may_not_be_deleted_are_said_to_be_left(kept):
    def forbid(request, forward):
        return refusal(403, "AccessDenied") if "versionId" in request.path else forward()

    with proxy(kept, forbid):
        assert kept.varve("compact", "--grace", "0s").stderr.count("versions-left") == 1
    assert kept.bucket.hidden_keys("a+b c/s/t/kind=")


def test_archiving_destroys_only_the_bytes_that_it_has_copied(kept):
    overwritten = kept.deliver(2, "id,v\n1,other\n")
    kept.run()
    said = kept.varve("archive", "--before", day(3), "--to", "cold").stderr
    assert "versions-left" in said and overwritten in said
    assert kept.bucket.hidden_keys("lake/") == [overwritten] * 2
    assert len(kept.bucket.keys("lake/")) == 1
