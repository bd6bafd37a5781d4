import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from collegium import CollegiumError, InputError, LimitError
from collegium.inputs.files import File
from collegium.inputs.items import read_items
from tests.inputs.common import each_reading, read_lists

LONG = {"person": "who", "rank": "rank", "item": "item"}
HEADER = "# NUMBER ALTERNATIVES: 4\n" + "".join(
    f"# ALTERNATIVE NAME {k}: {name}\n" for k, name in enumerate("abcd", 1)
)


def spelled(data):
    return ["".join(data.items.names[k] for k in row if k >= 0) for row in data.choices]


@given(
    st.lists(st.lists(st.sampled_from("abcd"), min_size=1, unique=True), min_size=1), st.randoms()
)
def test_every_layout_gives_the_same_lists(lists, random):
    expected = ["".join(one) for one in lists]
    assert (
        spelled(
            read_lists(pd.DataFrame(map(dict, map(enumerate, lists))).add_prefix("p"), choices="p*")
        )
        == expected
    )
    ranks = pd.DataFrame([{item: j + 1 for j, item in enumerate(one)} for one in lists])
    assert spelled(read_lists(ranks.add_prefix("q_"), ranks="q_*")) == expected
    rows = [(k, j + 1, item) for k, one in enumerate(lists) for j, item in enumerate(one)]
    random.shuffle(rows)
    order = list(dict.fromkeys(row[0] for row in rows))
    long = pd.DataFrame(rows, columns=["who", "rank", "item"])
    assert spelled(read_lists(long, **LONG)) == [expected[k] for k in order]
    orders = [",".join(str("abcd".index(item) + 1) for item in one) for one in lists]
    for text in (
        HEADER + "".join(f"1: {one}\n" for one in orders),
        f"4\n1,a\n2,b\n3,c\n4,d\n{len(lists)},{len(lists)},1\n"
        + "".join(f"1,{o}\n" for o in orders),
    ):
        assert spelled(read_lists(File("standard input", text.encode(), None, None))) == expected


def test_repairs_each_have_a_note(write):
    text = "id,p1,p2,p3\n1,a,b,a\n2,b,,c\n3,,,\n4,c,NA,NA\n5,A,,\n"
    data = read_lists(write(text), choices="p?", case="merge")
    assert spelled(data) == ["ab", "bc", "c", "a"]
    assert data.owners.rows.tolist() == [1, 2, 4, 5]
    assert [note.removeprefix("table.csv: ") for note in data.notes] == [
        "in 'p1', 'p2', 'p3', took another spelling as the same value in 1 row (row 6).",
        "took 'NA' as no choice in 1 row (row 5).",
        "kept only the first place of a repeated item in 1 list (row 2).",
        "closed a gap in 1 list (row 3).",
        "left out 1 empty list (row 4).",
    ]


def test_ties_are_broken_by_lot_unless_they_hold_all_the_items_left(write):
    data = read_lists(write("a,b,c,d\n1,2,2,4\n1,1,3,4\n4,3,1,\n"), ranks="*")
    assert [len(one) for one in spelled(data)] == [4, 4, 3]
    assert any("broke ties by lot in 2 lists" in note for note in data.notes)
    ballots = "# NUMBER ALTERNATIVES: 4\n400: {1,2},3\n1: 4,{1,2,3}\n"
    *tied, ended = spelled(read_lists(write(ballots, "ties.toi")))
    assert ended == "4" and set(tied) == {"123", "213"} and abs(tied.count("123") - 200) < 40
    spaced = spelled(read_lists(write(HEADER + "1: 3,{1, 2},4\n1: {4},1\n", "x.toi")))
    assert spaced in (["cabd", "da"], ["cbad", "da"])


@pytest.mark.parametrize(
    ("text", "layout"),
    [
        ("p1,p10,p2\n1,3,2\n2,,\n", {"choices": "p*"}),
        ("p1,p2,p3\n1.0,2.0,3.0\n2,,\n", {"choices": "p*"}),
        ("p1,p2,p3\n1,2,3\n2,0,0\n", {"choices": "p*"}),
        ('p1,p2,p3\nOne?,Two?,Three?\n"{""ImportId"":1}",x,y\n1,2,3\n2,,\n', {"choices": "p*"}),
        (
            "id,q_1,q_2,q_3\n7,1,2,3\n8,99,1,-99\nMean,1,1.5,3\n",
            {"ranks": "q_*", "skip_rows": "Mean"},
        ),
        ("p1,p2,p3\n1,2,3\n2\n", {"choices": "P*"}),
        ("Preferences, 2026\npref1,pref2,pref3\n1,2,3\n2,,\n", {"choices": "pref*"}),
        ("third,first,second\n3,1,2\n,2,\n", {"choices": ["first", "second", "third"]}),
        ("Q_1,Q_2,Q_3\nRank one,Rank two,Rank three\n1st,2nd,3rd\n0,1,0\n", {"ranks": "Q_*"}),
    ],
)
def test_lists_as_people_type_them(write, text, layout):
    assert spelled(read_lists(write(text), **layout)) == ["123", "2"]


@pytest.mark.parametrize("filler", ["0", "-99"])
def test_a_filler_that_never_repeats(write, filler):
    text = f"p1,p2,p3\n4,5,{filler}\n5,6,4\n"
    answers = [spelled(one) for one in each_reading(read_lists, write(text), choices="p*")]
    assert answers == [["45", "564"], [f"45{filler}", "564"]]


def test_zero_can_be_an_item(write):
    assert spelled(read_lists(write("p1,p2,p3\n1,2,0\n0,1,\n"), choices="p*")) == ["120", "01"]


@pytest.mark.parametrize(
    ("text", "flags"),
    [
        ("id,pref1,pref2\n1,2,1\n2,1,2\n", "--choices 'pref*'"),
        ("id,Q1_1,Q1_2\n7,2,1\n8,1,2\n9,1,2\n", "--ranks 'Q1_*'"),
        ("Law,Art\n2,1\n1,2\n", "--ranks '*'"),
        ("name,first,second\nAl,x,y\nBo,y,x\nCy,x,y\n", "--choices first --choices second"),
        ("student,rank,course\n1,1,x\n", "--person student --rank rank --item course"),
    ],
)
def test_with_no_flag_the_likely_one_is_shown_and_not_assumed(write, run, text, flags):
    assert f"    {flags}\n" in run("preferences", "cluster", write(text))[2]


@pytest.mark.parametrize(
    ("text", "layout", "message"),
    [
        ("pref1,pref2,preferred\na,b,c\n", {"choices": "pref*"}, "but also preferred"),
        ("a,b\nLaw,2\n", {"ranks": "*"}, "'Law' is not a rank"),
        ("a,b\n0,1\n1,0\n", {"ranks": "*"}, "could mean first or not ranked"),
        ("a,b\n1,2\n", {"ranks": "*", "choices": "*"}, "only one of"),
        ("a,b\n1,2\n", {"person": "a"}, "needs all of"),
        ("who,rank,item\n1,1,a\n,2,b\n", LONG, "row 3, column 'who'"),
        ("id,p1\n1,\n", {"choices": "p1"}, "no choice in any list"),
        (HEADER + "1: 1,5\n", {}, "row 6: '1: 1,5' names item 5"),
        (HEADER + "1: 1,{2\n", {}, "is not an order"),
        (HEADER + "1: 1 2\n", {}, "is not an order"),
        (HEADER + "1: 1\n", {"choices": "p*"}, "PrefLib file"),
    ],
)
def test_errors_name_the_cause(write, text, layout, message):
    with pytest.raises(InputError, match=message):
        read_lists(write(text), **layout)


@pytest.mark.parametrize(
    "text", [HEADER + f"{10**12}: 1\n", f"# NUMBER ALTERNATIVES: {10**12}\n1: 1\n"]
)
def test_preflib_past_a_limit_is_refused_before_it_is_expanded(write, text):
    with pytest.raises(LimitError):
        read_lists(write(text, "big.soi"))


@given(st.sampled_from([HEADER, "2\n1,a\n2,b\n1,1,1\n", ""]), st.text("0123,:{} \n#", max_size=30))
def test_any_preflib_text_gives_lists_or_our_error(header, body):
    try:
        data = read_lists(File("any.toi", (header + body).encode(), None, "utf-8"))
    except CollegiumError:
        return
    assert data.lengths.min() >= 1
    assert data.choices.max() < len(data.items)


def test_items_define_label_and_check_the_choices(write):
    items = read_items(write("code,name,town\n07,Law,X\n08,Law,Y\n09,Art,X\n", "items.csv"))
    assert items.labels == ["Law (X)", "Law (Y)", "Art (X)"]
    data = read_lists(write("p1,p2\n08,art\n"), items, choices="p*")
    assert (data.choices.tolist(), len(data.items)) == ([[1, 2]], 3)
    with pytest.raises(InputError, match=r"row 2, column 'p2': '7' is not an item .* mean '07'"):
        read_lists(write("p1,p2\n08,7\n"), items, choices="p*")
    with pytest.raises(InputError, match="is also in row 2"):
        read_items(write("code,name\n1,a\n1,b\n"))


def test_chile_has_the_faults_that_its_source_lists(shared):
    folder = shared / "preferences"
    items = read_items(folder / "chile_2004_courses.csv")
    data = read_lists(folder / "chile_2004_applicants.csv.gz", items, choices="pref*")
    assert (data.choices.shape, len(items)) == ((72_208, 8), 824)
    for fault in ("repeated item in 451 lists", "gap in 291 lists", "6 empty lists"):
        assert any(fault in note for note in data.notes)


def test_three_spellings_of_dublin_west_agree(shared):
    names = ("dublin_west.soi", "dublin_west.toc", "dublin_west_old_header.soi")
    first, *others = (read_lists(shared / "preferences/preflib" / name) for name in names)
    assert len(first.choices) == 29_988
    for other in others:
        assert other.items.names == first.items.names
        rows = [np.unique(d.choices[:, :8], axis=0, return_counts=True) for d in (first, other)]
        np.testing.assert_equal(*rows)


@pytest.mark.parametrize(
    "header", ["Third choice,First choice,Second choice", "3rd choice,Top choice,2nd choice"]
)
def test_choices_named_in_words_go_by_their_order(write, header):
    data = read_lists(
        write(f"{header}\nc,a,b\nNo preference,b,a\n"), choices="*choice", missing="no preference"
    )
    assert spelled(data) == ["abc", "ba"]


@pytest.mark.parametrize(
    ("text", "layout"),
    [
        ("ID,Rank them\n1,a;b;c;\n2,b;a;\n3,c;\n", {"choices": "Rank them"}),
        (
            "Q1,Q2,Q3\nYour first choice,Your second choice,Any other?\na,b,c\nb,a,\nc,No "
            "preference,\n",
            {"choices": "Q*", "skip_rows": 2, "missing": "No preference"},
        ),
        (
            "Rank [a],Rank [b],Rank [c]\nFirst choice,Second choice,Third "
            "choice\n2nd,1st,\n,,First choice\n",
            {"ranks": "Rank*"},
        ),
        (
            "First year: third pick,First year: second pick,First year: first "
            "pick\nc,b,a\n,a,b\n,,c\n",
            {"choices": "First*"},
        ),
    ],
    ids=["Microsoft Forms", "Qualtrics", "Google Forms", "two ordinals"],
)
def test_what_survey_tools_export(write, text, layout):
    assert spelled(read_lists(write(text), **layout)) == ["abc", "ba", "c"]


def test_ranks_in_words_are_not_taken_for_items(write):
    with pytest.raises(InputError, match="Use `ranks`"):
        read_lists(write("Q [a],Q [b]\nFirst choice,Second choice\n"), choices=["Q [a]", "Q [b]"])


def test_qualtrics_names_the_items_under_its_header(write):
    text = (
        'Q1_1,Q1_2\nRank these - a,Rank these - b\n"{""ImportId"":1}","{""ImportId"":2}"\n2,1\n1,\n'
    )
    assert spelled(read_lists(write(text), ranks="Q1_*")) == ["ba", "a"]


def test_named_choices_settle_the_order_of_a_glob(write):
    path = write("Zweit,Erst\nb,a\na,b\n")
    assert spelled(read_lists(path, choices=["*", "Erst", "Zweit"])) == ["ab", "ba"]


def test_spellings_that_differ_in_case_or_a_full_stop_are_a_question(write):
    found = each_reading(read_lists, write("p1,p2\na,b\nb,A.\na,\n"), choices="p?")
    assert list(map(spelled, found)) == [["ab", "ba", "a"], ["ab", "bA.", "a"]]


def test_a_second_list_from_one_address_is_a_question(write):
    text = "mail,p1,p2\nbo@x.org,a,b\ncy@x.org,b,a\nBo@x.org,b,\n"
    assert list(map(spelled, each_reading(read_lists, write(text), choices="p?"))) == [
        ["ba", "b"],
        ["ab", "ba", "b"],
    ]


@pytest.mark.parametrize("slip", ["Histroy", "Hist"])
def test_a_slip_for_another_item_is_a_question(write, slip):
    (kept,) = each_reading(
        read_lists, write(f"p1,p2\nHistory,Art\nArt,History\n{slip},\n"), choices="p?"
    )
    assert len(kept.items) == 3
