"""A table as people save it gives the clean result, or a message that names the cause."""

import io
import pickle
import sys
import warnings

import numpy as np
import pandas as pd
import polars as pl
import pytest
import statsmodels.datasets
import xlsxwriter
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import symreg
from symreg import SymregError

FORMULA = "salary ~ years + GPA"
RIGHT = {"Intercept": 116000, "years": 2000, "GPA": -10000}
CLEAN = "years,GPA,salary\n3,3.7,85000\n6,3.3,95000\n10,3.1,105000\n"
GERMAN = "years;GPA;salary\n3;3,7;85.000\n6;3,3;95.000\n10;3,1;105.000\n"
ROWS = [["years", "GPA", "salary"], [3, 3.7, 85000], [6, 3.3, 95000], [10, 3.1, 105000]]


@pytest.fixture
def fit(tmp_path):
    def run(content, formula=FORMULA, **options):
        path = tmp_path / "table [1].csv"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return symreg.fit(path, formula, **options)

    return run


def workbook(**sheets):
    output = io.BytesIO()
    with xlsxwriter.Workbook(output) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for index, row in enumerate(rows):
                sheet.write_row(index, 1, row)
    return output.getvalue()


def parquet(frame):
    output = io.BytesIO()
    frame.write_parquet(output)
    return output.getvalue()


HABITS = {
    "clean": CLEAN,
    "semicolons": CLEAN.replace(",", ";"),
    "tabs": CLEAN.replace(",", "\t"),
    "aligned": "Salary by years and GPA\n  years   GPA  salary\n      3   3.7   85000\n\n 6 3.3 95000 \n10\t3.1 105000",
    "spaces after commas": CLEAN.replace(",", ", ").replace("85000", '"85,000"'),
    "windows": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "old mac": CLEAN.replace("\n", "\r"),
    "utf-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "cp1252": ("Gehälter\n" + GERMAN.replace("000", "000 €")).encode("cp1252"),
    "decimal commas": GERMAN,
    "quoted decimal commas": 'years,GPA,salary\n3,"3,7",85000\n6,"3,3",95000\n10,"3,1",105000\n',
    "thousands": CLEAN.replace("85000", '"85,000"').replace("105000", '"105,000"'),
    "dollars": CLEAN.replace(",", ";").replace("85000", "$85,000.00"),
    "thin spaces": GERMAN.replace(".", "\u202f"),
    "blank rows": "\n" + CLEAN.replace("\n6", "\n\n , ,\n6") + ",,\n\n",
    "title": "Salaries, by years and GPA\nexported,2024\n\n" + CLEAN,
    "numpy": "# " + CLEAN.replace(",", " "),
    "remarks": CLEAN.replace("salary", "salary,remark").replace("95000", "95000,moved"),
    "letter case": CLEAN.upper().replace(",S", " , S"),
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "other columns": 'note,years,GPA,salary\n"two\nlines",3,3.7,85000\n5\'11",6,3.3,95000\n6\'1",10,3.1,105000\n',
    "codes": "years,code,GPA,salary\n3,000,3.7,85000\n6,001,3.3,95000\n10,250,3.1,105000\n",
    "parquet": parquet(pl.read_csv(CLEAN.encode())),
    "xlsx": workbook(notes=[["nothing"]], pay=[["Salaries"], [], *ROWS[:2], [], [6, "3.3", "95,000"], ROWS[3]]),
}


@pytest.mark.parametrize("habit", HABITS)
def test_habits(fit, habit):
    result = fit(HABITS[habit])
    assert (result.coef, result.dropped) == (pytest.approx(RIGHT, rel=1e-13), 0)
    assert fit(HABITS[habit], exact=True).coef == RIGHT


FAULTS = [
    (CLEAN.replace("85000", "85,000"), "row 2 seems to have the number 85,000 split"),
    (CLEAN.replace("3.3", "3,3"), "row 3 has more cells than the header"),
    ("years,GPA,salary,remark\n3,3.7,85000,\n6,3.3,95,500,\n", "row 3 seems to have the number 95,500"),
    ("years,GPA,salary,remark\n3,3.7,85,000\n6,3.3,950,moved\n", "row 2 seems to have the number 85,000"),
    ("years,GPA,salary,remark\n" + '3,3.7,850,"a, b"\n' * 1500 + "6,3.3,1,250,\n", "row 1502 seems to have"),
    (CLEAN.replace("\n", ",\n").replace("95000", "95,000"), "row 3 seems to have the number 95,000"),
    (CLEAN.replace("3.3", '"3,3"'), "row 3: GPA is '3,3', written for a decimal comma"),
    ("years;GPA;salary\n3;4;85.000\n6;3;95.000\n", "salary is '85.000', which is ambiguous: it may be 85 or 85000"),
    (GERMAN.replace(".", ","), "salary is '85,000', which is ambiguous"),
    (CLEAN.replace("3.3", "3.3x"), "row 3: GPA is '3.3x', which is not a number"),
    (CLEAN.replace("3.3", "inf"), "row 3: GPA is infinite"),
    (CLEAN.replace("000\n", "000 USD\n"), "row 2: salary is '85000 USD'"),
    (CLEAN.replace("3.7", "$3.7").replace("3.3", "€3.3"), "row 3: GPA is '€3.3'"),
    (CLEAN.replace("GPA", "grade"), "no column 'GPA'. Its columns are 'years', 'grade', 'salary'"),
    (CLEAN.replace(",", " ").replace("GPA", "grade"), "no column 'GPA'. Its columns are 'years', 'grade', 'salary'"),
    (CLEAN.replace("salary", "salary ($)"), r"Did you mean `salary \(\$\)`"),
    (CLEAN.replace("salary", "salary,GPA"), "columns 2 and 4 are both called 'GPA'"),
    (CLEAN.replace("6,", '"6,'), "row 3: a quotation mark"),
    ("years GPA salary age\n3 3.7 85000 30\n6 95000 40\n", "row 3 has 3 cells under 4 names"),
    ("years,GPA,salary,age\n3,3.7,85000,30\n6,95000,40", "row 3 has 3 cells under 4 names"),
    (workbook(far=[*ROWS, *[[]] * 50_000, [None] * 16_000 + [1]]), "spans 50,005 rows and 16,002 columns"),
    ("who,years,GPA,salary\na,3,3.7,85000\nb,6,3.3,95000\nTotal,9,7,180000\n", "row 4 is called a total"),
    (CLEAN + "1,1,1\n20,11.1,285001\n", "row 6 is the sum"),
    ("who,years,GPA,salary\na,3,3.7,85000\nb,6,3.3,95000\nAverage,4.5,3.5,90000\n", "row 4 is called an average"),
    ("years,salary,GPA,remark\n3,85,000,3.7,\n6,95,000,3.3,\n", "row 2 seems to have the number"),
    ("years,GPA,salary\n", "no rows of data"),
    ("years,GPA,salary\n1,,3\n", "no row in which"),
    ("", "is empty"),
    (bytes(range(256)), "not a table"),
    (b"PAR1 cut short", "damaged Parquet"),
    (b"PK\x03\x04 cut short", "not a spreadsheet"),
    (workbook(s=[*ROWS[:3], [10, 3.1, "105.000"]]), "row 4: salary is '105.000', which is ambiguous"),
    (workbook(s=ROWS[:1]), "has no rows of data"),
    (workbook(first=ROWS, second=ROWS), "the sheets 'first' and 'second'"),
]


@pytest.mark.parametrize(("content", "message"), FAULTS, ids=[message for _, message in FAULTS])
def test_faults(fit, content, message):
    with pytest.raises(SymregError, match=message):
        fit(content)


@pytest.mark.parametrize("note", [r'"5\" pipe"', '5" pipe', r'"5\""', r'"a \"b\", c"', r'"C:\"', '"5"" pipe"'])
def test_a_quote_in_a_cell_swallows_no_rows(fit, note):
    result = fit(f"x,y,note\n1,1,{note}\n2,9,nut\n3,3,{note}\n4,4,cap\n5,5,rod\n", "y ~ x")
    assert (result.rows, result.coef["x"]) == (5, pytest.approx(0.3))


@pytest.mark.parametrize("separator", ",\t")
@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize("notes", [["bolt", '"', '"', "nut"], ["a", '"to be', "b", 'or not"']])
def test_quotes_that_pair_up_across_rows_are_an_error(fit, notes, order, separator):
    rows = [("note", "x", "y"), *zip(notes, "1234", "2579", strict=True)]
    with pytest.raises(SymregError, match=r"row 3: a quotation mark"):
        fit("\n".join(separator.join(row[::order]) for row in rows), "y ~ x")


@pytest.mark.parametrize(
    "table",
    [
        "sizes;x;y\n1,2;3;1.299\n3,4;8;1.349\n2,5;5;1.279\n",
        "x;y\n2023.1;1,299\n2023.2;1,349\n2024.1;1,279\n",
        "x;y\n3;1,234\n8;2,351\n5;987\n",
        "x,y\n3,1.234\n8,2.350\n5,980\n",
    ],
)
def test_a_decimal_mark_is_asked_for_where_the_evidence_is_weak(fit, table):
    with pytest.raises(SymregError, match=r"row 2: y is .* ambiguous"):
        fit(table, "y ~ x")


def test_a_data_frame_does_not_say_what_a_comma_in_text_is():
    with pytest.raises(SymregError, match="ambiguous"):
        symreg.fit({"x": [3, 8, 5], "y": ["1,299", "1,349", "1,279"]}, "y ~ x")
    assert symreg.fit({"x": [1, 2], "y": ["85,000", "1,095,500"]}, "y ~ x").coef["x"] == 1_010_500


def test_a_data_frame_has_missing_values_of_its_own():
    result = symreg.fit({"g": ["N/A", "agree", pd.NaT, "N/A", pd.NA, np.nan], "y": [1, 6, 11, 3, 0, 5]}, "y ~ g")
    assert (result.coef, result.dropped) == ({"Intercept": 2, "g[T.agree]": 4}, 3)


def test_series_that_pandas_would_pair_otherwise_are_an_error():
    with pytest.raises(SymregError, match="some of the same row labels"):
        symreg.fit({"x": pd.Series([3, 8, 5]), "y": pd.Series([1, 6, 2], index=[1, 2, 3])}, "y ~ x")


def test_an_unused_column_does_not_decide_the_decimal_mark(fit):
    table = "Monat;Liter;Preis\n01.2024;40;1,789\n02.2024;35;1,819\n03.2024;42;1,759\n"
    assert fit(table, "Preis ~ Liter").predict().mean() == pytest.approx(1.789)
    for doubtful in (table.replace("\n0", "\n1"), table.replace("\n0", "\n1").replace(";", "\t")):
        with pytest.raises(SymregError, match="'1,789', which is ambiguous"):
            fit(doubtful, "Preis ~ Liter")


@pytest.mark.parametrize(
    ("rows", "row"),
    [
        ("N,1,2 N,2,4 N_Total,3,6 S,3,7 S,4,8 S,6,9 S_Total,13,24", 4),
        ("Total_N,3,6 N,1,2 N,2,4 Total_S,13,24 S,3,7 S,4,8 S,6,9", 2),
        ("m,1,2 f,2,4 Total,3,6 m,3,7 f,4,8 Total,7,15", 4),
        ("Total,16,30 a,1,2 b,2,4 c,3,7 d,4,8 e,6,9", 2),
        ("World,16,30 a,1,2 b,2,4 c,3,7 d,4,8 e,6,9", 2),
        ("a,1,2 b,2,4 c,3,7 Total,16,30 d,4,8 e,6,9 f,0,0", 5),
        ("a,1,2 b,2,4 c,3,7 Total,60,300", 5),
        ("a,1,2 b,,4 c,3,7 d,4,8 UK_total,8,21", 6),
        ("a,1,2 b,2,4 c,4,7 Mean,2.3,4.33 Max,4,7", 5),
        ("a,1,2 b,2,4 c,4,7 Mittelwert,2.3,4.33", 5),
        ("a,1,2 b,2,4 c,4,7 Overall,2.3,4.33", 5),
        ("a,12,40 b,31,77 c,25,49 North,68,166 d,44,81 e,17,52", 5),
        ("d,44,81 e,17,52 North,68,166 a,12,40 b,31,77 c,25,49 f,20,33", 4),
        ("a,1.5,2 b,2,4.1 c,4,7.2 N,7.5,13.3 d,3,7 e,4.2,8 f,6,9.9 S,13.2,24.9", 5),
        ("a,12,40 b,31,77 c,25,49 UK,68,166", 5),
        ("a,2,4 b,3,7 c,4,8 N,9,19 d,3,5 e,5,9", 5),
        ("a,12,25 b,31,61 c,25,50 N,68,136 d,17,35 e,22,44", 5),
        ("a,1.2,120 b,3.1,310 c,2.5,257 d,4.4,441 World,2.8,1128", 6),
        ("a,1.2,12.1 b,3.1,31.4 c,2.5,25.7 d,4.4,44.1 e,3.3,20.2 World,14.6,133.4", 7),
        ("a,12,121 b,,314 c,25,257 d,44,441 e,33,202 World,114,1335", 7),
        ("a,1,2 b,2,5 Итого,3,7", 4),
    ],
)
@pytest.mark.parametrize("order", [1, -1])
def test_totals_are_never_fitted(fit, rows, row, order):
    lines = [",".join(line.replace("_", " ").split(",")[::order]) for line in ["who,x,y", *rows.split()]]
    with pytest.raises(SymregError, match=f"row {row} is (called|the sum|the mean)"):
        fit("\n".join(lines), "y ~ x")
    frame = pl.read_csv("\n".join(lines).encode(), schema_overrides={"x": pl.Float64, "y": pl.Float64})
    columns = frame.to_dict(as_series=False)
    for data in (frame, columns, pd.DataFrame(columns).set_index("who")):
        with pytest.raises(SymregError, match=rf"row {row - 2} \(counting from 0\) is (called|the sum|the mean)"):
            symreg.fit(data, "y ~ x")
    with pytest.raises(SymregError, match=f"row {row - 2} "):
        fit(parquet(frame), "y ~ x")
    assert symreg.fit(frame, "y ~ x", keep_totals=True).rows == len(frame.drop_nulls())


SALES = pd.DataFrame(
    {
        "region": ["East"] * 3 + ["North"] * 4 + ["West"] * 3,
        "x": [41, 12, 33, 58, 7, 24, 19, 46, 9, 30],
        "price": [2.15, 7.4, 3.95, 8.2, 5.55, 4.1, 6.75, 2.8, 7.05, 3.3],
        "y": [655.4, 231.9, 498.25, 871.1, 140.65, 433.8, 301.35, 702.5, 260.45, 441.7],
    }
)


def subtotalled(table, statistic, label, above=False):
    parts = []
    for region, rows in table.groupby("region"):
        summary = rows.drop(columns="region").agg(statistic).round(2).to_frame().T.assign(region=label.format(region))
        parts += [summary, rows] if above else [rows, summary]
    return pd.concat(parts, ignore_index=True)[table.columns]


@pytest.mark.parametrize("above", [False, True])
@pytest.mark.parametrize(
    ("statistic", "label"),
    [
        *((statistic, label) for statistic in ("sum", "mean") for label in ("{} Ergebnis", "Yhteensä", "{}", "")),
        *((statistic, "{} 集計") for statistic in ("min", "max", "median", "std", "count")),
        ({"x": "sum", "price": "mean", "y": "sum"}, ""),
    ],
)
def test_subtotals_are_found_in_any_language(fit, statistic, label, above):
    with pytest.raises(SymregError, match=f"row {2 if above else 5} is the"):
        fit(subtotalled(SALES, statistic, label, above).to_csv(index=False), "y ~ x + price")


@pytest.mark.parametrize("statistic", ["sum", "mean"])
def test_summaries_are_found_wherever_they_are_put(statistic):
    whole = pd.concat([SALES, subtotalled(SALES.assign(region="Mundo"), statistic, "{}").tail(1)], ignore_index=True)
    apart = subtotalled(SALES, statistic, "{} celkem").sort_values("region", key=lambda names: names.str.len() > 5)
    singles = subtotalled(SALES.assign(region=list("abcdefghij")), statistic, "{} celkem")
    pivot = SALES.pivot_table(["x", "y"], ["region", "price"], aggfunc=statistic, margins=True, margins_name="Tutti")
    gap = subtotalled(SALES.assign(y=SALES.y.mask(SALES.index == 1)), statistic, "")
    block = pd.concat([SALES.sample(frac=1, random_state=0), SALES.groupby("region").agg(statistic).reset_index()])
    for table in (whole.sort_values("region"), whole.sort_values("y"), apart, singles, pivot, gap, block):
        with pytest.raises(SymregError, match="no observation"):
            symreg.fit(table, "y ~ x")


@pytest.mark.parametrize(("statistic", "label"), [("sum", "{}"), ("mean", "{} Ergebnis")])
def test_a_subtotal_is_found_far_down(fit, monkeypatch, statistic, label):
    monkeypatch.setattr("symreg.regression.tables.delimited.CHUNK_BYTES", 50_000)
    table = SALES.sample(30_000, replace=True, random_state=0)
    first = (table.region == "East").sum() + 2
    with pytest.raises(SymregError, match=f"row {first} is the {statistic}"):
        fit(subtotalled(table, statistic, label).to_csv(index=False), "y ~ x")


def test_a_subtotal_may_count_rows_that_were_filtered_out():
    with pytest.raises(SymregError, match="is called a total"):
        symreg.fit(subtotalled(SALES, "sum", "{} Total").drop(index=[0, 4, 9]), "y ~ x")


@pytest.mark.parametrize("unused", ["abc", ["Total"], {1: 2, 3: 4, 5: 6}, None, np.eye(3), [[1], [2, 3], ()]])
def test_an_unused_entry_of_a_dict_may_hold_anything(unused):
    assert symreg.fit({"other": unused, "x": [1, 2, 3], "y": [2, 3, 7]}, "y ~ x").coef["x"] == 2.5


@pytest.mark.parametrize("row", ["Min,1,2", "max.,9,8", "Median,3,6", "Std dev,3.56,2.65", "Count,4,4", ",4,5.5"])
def test_other_statistics_are_never_fitted(fit, row):
    table = "who,x,y\na,1,5\nb,2,2\nc,4,8\nd,9,7\n"
    with pytest.raises(SymregError, match=r"row 6 .* no observation"):
        fit(table + row, "y ~ x")


@pytest.mark.parametrize("label", ["Min", "max.", "Count", "", "Average", "SD", "Out of Africa"])
def test_a_name_that_a_statistic_has_too_is_not_enough(fit, label):
    assert fit(f"who,x,y\na,1,5\nb,2,2\nc,4,8\nd,9,7\n{label},10,9", "y ~ x").rows == 5


MARKS = ["Ana,3,11", "Ben,8,19", "Cy,5,12", "Dee,12,31", "Eli,7,21", "Fay,15,33"]


@pytest.mark.parametrize("place", [0, 6])
@pytest.mark.parametrize(
    "row",
    [
        "Average,8,21",
        "Promedio,8,21",
        "Weighted mean,9,24",
        "Points Possible,20,40",
        "Out of,15,30",
        "Maximalpunktzahl,20,35",
        "Average score,8,21",
        "Std err,1.8,3.8",
    ],
)
def test_rounded_means_and_possible_points_are_never_fitted(fit, row, place):
    with pytest.raises(SymregError, match=f"row {place + 2} is called"):
        fit("\n".join(["who,x,y", *MARKS[:place], row, *MARKS[place:]]), "y ~ x")


@pytest.mark.parametrize(
    "labels",
    [
        "Poor,Fair,Good,Excellent,Above average,Top",
        "Short,Tall,Short,Tall,Average,Tall",
        "TV,Radio,Print,Mail,Social media,Web",
    ],
)
def test_an_observation_in_the_middle_may_be_called_as_a_mean_is(fit, labels):
    rows = (label + row[row.index(",") :] for label, row in zip(labels.split(","), MARKS, strict=True))
    assert fit("\n".join(["g,x,y", *rows]), "y ~ x").rows == 6


def test_a_row_that_only_lacks_its_label_is_fitted(fit):
    assert fit("who,x,y\na,1,30\nb,2,10\n,3,20\nc,2,25\nd,7,15\n", "y ~ x").rows == 5


def test_a_sum_with_an_empty_label_needs_no_other_evidence(fit):
    with pytest.raises(SymregError, match="row 4 is the sum"):
        fit("who,x,y\na,1,2\nb,2,4\n,3,6\nc,2,5\nd,4,9\n", "y ~ x")


@pytest.mark.parametrize(
    ("x", "y"),
    [
        ([0, 1, 2, 3], [1.3, 2.5, 5.8, 9.6]),
        ([1, 2, 3, 1, 2, 3], [21, 40, 61, 21, 39, 60]),
        ([1, 2, 3] * 3, [2, 4, 6] * 2 + [2, 5, 7]),
        ([1, 2, 3, 4, 10], [2, 4, 6, 8, 20]),
        ([10, 20, 30, 40, 100], [3, 4, 7, 7, 2]),
        (np.arange(14), 2 ** np.arange(14)),
        ([1, 2, 3, 5, 8, 13, 21], [2, 3, 5, 8, 13, 21, 34]),
        (np.tile([1, 3, 4, 2], 5) / 7, np.tile([1, 3, 4, 2], 5) * np.pi),
        np.random.default_rng(0).integers(1, 10, (2, 5000)),
    ],
)
def test_rows_that_add_up_by_chance_are_fitted(x, y):
    assert symreg.fit({"x": x, "y": y}, "y ~ x").rows == len(x)


@pytest.mark.parametrize(
    "labels",
    [
        "Good,Poor,Good,Poor,Average,Good",
        "Total,Shell,Total,BP,Total,BP",
        "Total,Subtotal,Distal,Distal,Subtotal,Total",
        "Alien,Up,Jaws,Heat,Big,Total Recall",
    ],
)
def test_a_category_may_be_called_as_a_total_is(fit, labels):
    rows = zip(labels.split(","), [1, 2, 3, 4, 6, 7], [2, 4, 7, 8, 9, 10], strict=True)
    assert fit("g,x,y\n" + "".join(f"{g},{x},{y}\n" for g, x, y in rows), "y ~ x").rows == 6


def test_a_value_that_comes_often_is_no_sign_of_a_total():
    trips = statsmodels.datasets.modechoice.load_pandas().data  # its first wait, 69, is the sum of the next three
    assert symreg.fit(trips, "ttme ~ invt").rows == len(trips)


def test_options_settle_what_is_ambiguous(fit):
    table = "x;y\n1;1.000\n2;2.000\n"
    assert [fit(table, "y ~ x", decimal=mark).coef["x"] for mark in ("point", "comma")] == [1, 1000]
    assert fit(workbook(first=ROWS[:2], second=ROWS), sheet="second").coef == pytest.approx(RIGHT)


def test_a_spreadsheet_keeps_all_its_digits(fit):
    small = 1.23456789012345e-12
    assert fit(workbook(s=[["x", "y"], [1, small], [2, 2 * small]]), "y ~ 0 + x").coef["x"] == small
    typed_and_stored = workbook(
        s=[[], ["x", None, "y"], ["0,5", None, 1.125], [], ["1,0", None, 2.250], [None, None, "NA"]]
    )
    assert fit(typed_and_stored, "y ~ 0 + x", decimal="comma").coef["x"] == 2.25


def test_rows_with_empty_cells_are_counted(fit):
    result = fit(CLEAN + "1,,5\n\n2,NA,5\n3,3\n4,NaN,5\n")
    assert result.coef == pytest.approx(RIGHT)
    assert "Dropped 4 rows for empty, NA or NaN cells: rows 5, 7, 8, 9." in result.summary()


def test_labels(fit):
    table = "g,y\nnorth,1\n north ,3\nsüd,7\nsüd,9\n"
    assert fit(table.encode("cp1252"), "y ~ g").coef == {"Intercept": 2, "g[T.süd]": 6}
    assert fit(table + "su\u0308d,8\n", "y ~ g").coef == {"Intercept": 2, "g[T.süd]": 6}
    with pytest.raises(SymregError, match="both 'North' and 'north'"):
        fit(table + "North,2\n", "y ~ g")
    with pytest.raises(SymregError, match="differs in every row"):
        fit("g,y\nabout 1,1\nabout 2,3\nabout 3,4\n", "y ~ g")


def test_na_is_a_label_among_codes_and_missing_among_answers(fit):
    regions = fit("g,y\nEU,1\nNA,6\nAPAC,11\nEU,3\nNA,8\n,9\nEU,\n", "y ~ g")
    assert (regions.coef, regions.dropped) == ({"Intercept": 11, "g[T.EU]": -9, "g[T.NA]": -4}, 2)
    assert fit("g,x,y\nEU,1,1\nNA,1,6\nEU,NA,2\nEU,2,3\nNA,2,8\n", "y ~ g + x", na="category").coef[
        "g[T.NA]"
    ] == pytest.approx(5)
    assert regions.predict({"g": ["NA"]}).tolist() == [7]
    assert fit("g,y\nK,1\nNa,6\nK,3\n", "y ~ g").coef == {"Intercept": 2, "g[T.Na]": 4}
    for a, b in [("no", "yes"), ("FALSE", "TRUE"), ("1", "2")]:
        assert fit(f"g,y\n{a},1\nNA,6\n{b},11\n{a},3\n", "y ~ C(g)").dropped == 1


@pytest.mark.parametrize(
    ("table", "word"),
    [
        ("g,y\nEurope,1\nNA,6\nAsia,11\nEurope,3\n", "NA"),
        ("g,y\nwild,1\nnull,6\nhet,11\nwild,3\n", "null"),
        ('"g","y"\n"north","1"\n"NA","6"\n"south","11"\n"north","3"\n', "NA"),
        ("g,y,age\nCA,1,NA\nNA,6,3\nTX,11,4\nCA,3,5\n", "NA"),
        ("g,y\n" + "F,1\nM,2\n" * 600 + "NA,6\n", "NA"),
        (workbook(s=[["g", "y"], ["F", 1], ["NA", 6], ["M", 11], ["F", 3]]), "NA"),
    ],
    ids=range(6),
)
def test_a_word_that_may_be_a_label_or_missing_is_asked_about(fit, table, word):
    with pytest.raises(SymregError, match=f"g is {word} in some rows"):
        fit(table, "y ~ g")
    assert fit(table, "y ~ g", na="category").predict({"g": [word]}) == pytest.approx([6])
    assert fit(table, "y ~ g", na="missing").dropped == 1


def test_a_label_that_stands_for_the_rows_below_it_loses_none(fit):
    with pytest.raises(SymregError, match="If cells are merged"):
        fit("g,x,y\na,1,2\n,2,5\n,4,6\nb,3,9\n,5,8\n", "y ~ g + x")


def test_na_is_a_label_where_the_table_has_another_way_to_say_missing(fit):
    columns = {"g": ["Europe", "NA", "Asia", "Europe", None], "y": [1, 6, 11, 3, 0]}
    frames = pd.DataFrame(columns), pd.DataFrame(columns).astype({"g": "category"}), pl.DataFrame(columns)
    results = [symreg.fit(data, "y ~ g") for data in (columns, *frames)]
    results.append(fit('"g","y"\n"Europe",1\n"NA",6\n"Asia",11\n"Europe",3\n,0\n', "y ~ g"))
    for result in results:
        assert (result.coef, result.dropped) == ({"Intercept": 11, "g[T.Europe]": -9, "g[T.NA]": -5}, 1)


@pytest.mark.parametrize(
    "table",
    [
        '"g","y"\n"EU",1\nNA,6\n"US",11\n"EU",3\n',
        "g,y,age\nF,1,NA\nNA,6,3\nM,11,4\nF,3,5\n",
    ],
)
def test_na_is_missing_if_it_alone_has_no_quotes_or_stands_among_numbers_too(fit, table):
    assert fit(table, "y ~ g").dropped == 1


@pytest.fixture
def long_table(monkeypatch):
    """A table that counts as larger than memory."""
    monkeypatch.setattr("symreg.regression.tables.delimited.CHUNK_BYTES", 2000)
    monkeypatch.setattr("symreg.regression.tables.typed.BATCH_CELLS", 200)
    monkeypatch.setattr("symreg.regression.tables.batches.MOST_BYTES_IN_MEMORY", 4000)
    random = np.random.default_rng(0)
    labels = ["two\nlines"] * 300 + ["late"] * 100
    x = pl.Series(random.normal(50, 1, 400)).scatter([7, 390], None)
    return pl.DataFrame({"x": x, "g": labels, "w": random.random(400), "y": random.normal(size=400)})


@pytest.mark.parametrize("save", [pl.DataFrame.write_csv, parquet])
def test_a_large_file_streams_to_the_same_result(fit, long_table, save):
    streamed = fit(save(long_table), "y ~ scale(x) + g", weights="w")
    whole = symreg.fit(long_table, "y ~ scale(x) + g", weights="w")
    assert (streamed.coef, streamed.stderr) == (
        pytest.approx(whole.coef, rel=1e-11),
        pytest.approx(whole.stderr, rel=1e-11),
    )
    assert (streamed.r2, streamed.dropped) == (pytest.approx(whole.r2), 2)
    assert pickle.loads(pickle.dumps(streamed)).residuals() == pytest.approx(whole.residuals(), nan_ok=True)


def test_a_late_fault_has_its_row(fit, long_table):
    with pytest.raises(SymregError, match="row 402: x is '3,7', written for a decimal comma"):
        fit(long_table.write_csv() + '"3,7",late,1,1\n', "y ~ x")


def test_a_terminal_shows_progress(fit, long_table, monkeypatch, capsys):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setenv("COLUMNS", "200")
    monkeypatch.setattr("symreg.regression.tables.table.QUICK_PASS", 0.5)
    assert fit(long_table.write_csv(), "y ~ x").rows == 398
    assert "Reading" in capsys.readouterr().err


SPLINTERS = [
    b",",
    b";",
    b'"',
    b"\n",
    b"\r",
    b" ",
    b"\t",
    b".",
    b"\0",
    b"\xff",
    b"e999",
    b"-",
    b"GPA",
    b"$",
    b"nan",
    b"",
]


@settings(
    derandomize=True, deadline=None, max_examples=120, suppress_health_check=[HealthCheck.function_scoped_fixture]
)
@given(
    st.sampled_from(list(HABITS)),
    st.lists(st.tuples(st.floats(0, 1), st.sampled_from(SPLINTERS)), max_size=4),
    st.booleans(),
)
def test_a_damaged_file_gives_finite_numbers_or_a_message(fit, habit, damage, exact):
    content = HABITS[habit].encode() if isinstance(HABITS[habit], str) else HABITS[habit]
    for share, splinter in damage:
        place = int(share * len(content))
        content = content[:place] + splinter + content[place + 1 :]
    try:
        with warnings.catch_warnings(action="ignore", category=UserWarning):
            result = fit(content, exact=exact)
    except SymregError as error:
        assert str(error)
    else:
        assert None not in result.as_dict()["coef"].values()
