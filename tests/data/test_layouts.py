"""Small files in the manner of agencies and programs, each with the reading it should get."""

import io
from pathlib import Path

import pytest

from wold.core.data.printing import print_file, read_data
from wold.core.errors import InputError


@pytest.fixture
def read(tmp_path):
    def printed(text, *settings):
        """Lines may be separated by |, in the file and in the result."""
        path = Path(tmp_path, "data.csv")
        path.write_text(text.replace("|", "\n"), encoding="utf-8")
        out = io.StringIO()
        print_file(path, settings, out, io.StringIO())
        return out.getvalue().strip().replace("\n", "|")

    return printed


QUARTERS = "1990Q3 1990Q4 1991Q1 1991Q2"
MONTHS = "1990M10 1990M11 1990M12 1991M01"
SPELLINGS = {
    QUARTERS: [
        "1990:3;1990:4;1991:1;1991:2",
        "1990:03;1990:04;1991:01;1991:02",
        "Q3 1990;Q4 1990;Q1 1991;Q2 1991",
        "1990-T3;1990-T4;1991-T1;1991-T2",
        "1990q3;1990q4;1991q1;1991q2",
        "3Q90;4Q90;1Q91;2Q91",
        "90Q3;90Q4;91Q1;91Q2",
        "Q3-90;Q4-90;Q1-91;Q2-91",
        "1990.5;1990.75;1991;1991.25",
        "1990,50;1990,75;1991,00;1991,25",
        "1990.625;1990.875;1991.125;1991.375",
        "1990.3;1990.4;1991.1;1991.2",
        "19903;19904;19911;19912",
        "1990(3);1990(4);1991(1);1991(2)",
        "1990 III;IV;1991 I;II",
        "1990:Q3;1990:Q4;1991:Q1 (p);1991:Q2*",
        "3rd quarter 1990;4th quarter 1990;1st quarter 1991;2nd quarter 1991",
        "Jul-Sep 1990;Oct-Dec 1990;Jan-Mar 1991;Apr-Jun 1991",
        "1990/ 7- 9.;1990/10-12.;1991/ 1- 3.;1991/ 4- 6.",
        "1990/ 7- 9.;10-12.;1991/ 1- 3.;4- 6.",
        "1990年7～9月期;1990年10～12月期;1991年1-3月;1991年4月-6月",
        "1990 07-09;1990 10-12;1991 01-03;1991 04-06",
        "7-9/1990;10-12/1990;1-3/1991;4-6/1991",
        "7-9/90;10-12/90;1-3/91;4-6/91",
        "Sep-90;Dec-90;Mar-91;Jun-91",
        "1990-07;1990-10;1991-01;1991-04",
        "30 Sep 90;31 Dec 90;31 Mar 91;30 Jun 91",
        "7/1/1990;10/1/1990;1/1/1991;4/1/1991",
        "01/07/1990;01/10/1990;01/01/1991;01/04/1991",
        "1990-09-28;1990-12-31;1991-03-29;1991-06-28",
        "33055;33147;33239;33329",
        "1990 Q3;Q4;Q1;Q2",
    ],
    MONTHS: [
        "1990M10;1990M11;1990M12;1991M1",
        "1990-M10;1990-M11;1990-M12;1991-M01",
        "1990 Oct;Nov;Dec;Jan",
        "Oct-90;Nov-90;Dec-90;Jan-91",
        "Okt 90;Nov 90;Dez 90;Jän 91",
        "octobre 1990;novembre 1990;déc. 1990;janv. 1991",
        "1990/10;1990/11;1990/12;1991/01",
        "10/1990;11/1990;12/1990;1/1991",
        "10.1990;11.1990;12.1990;01.1991",
        "199010;199011;199012;199101",
        "19901031;19901130;19901231;19910131",
        "1990.1;1990.11;1990.12;1991.01",
        "1990.75;1990.833;1990.917;1991",
        "01.10.1990;01.11.1990;01.12.1990;01.01.1991",
        "10/1/90;11/1/90;12/1/90;1/1/91",
        "1990-10-01 00:00:00;1990-11-01T00:00:00Z;1990-12-01 0:00;1991-01-01",
        "October 31, 1990;November 30, 1990;December 31, 1990;January 31, 1991",
        "1990年10月;1990年11月;1990年12月;1991年1月",
        "1990M10;1990-11-01;1990M12;1991M01",
    ],
    "1990 1991 1992 1993": [
        "1990;1991;1992p;1993 (e)",
        "1990/1-12.;1991/1-12.;1992/1-12.;1993/1-12.",
        "1990/4-3.;1991/4-3.;1992/4-3.;1993/4-3.",
        "1990.0;1991.0;1992.0;1993.0",
        "1990/91;1991/92;1992/93;1993/94",
        "FY1990;FY1991;FY1992;FY1993",
        "1990 [YR1990];1991 [YR1991];1992 [YR1992];1993 [YR1993]",
        "01/01/1990;01/01/1991;01/01/1992;01/01/1993",
    ],
    "2008 2009 2010 2011": ["2008-09;2009-10;2010-11;2011-12"],
    "1990H1 1990H2 1991H1 1991H2": ["1990-S1;1990-S2;1991-S1;1991-S2", "1990/1-6;7-12;1991/1-6;7-12"],
    "2020-12-20 2020-12-27 2021-01-03 2021-01-10": ["2020-W51;2020-W52;2020-W53;2021-W01"],
    "2020-01-04 2020-01-11 2020-01-18 2020-01-25": ["1/4/2020;1/11/2020;1/18/2020;1/25/2020"],
}


@pytest.mark.parametrize(
    ("expected", "dates"), [(key, item) for key, items in SPELLINGS.items() for item in items]
)
@pytest.mark.parametrize("heading", ["date", ""])
def test_spellings_of_dates(read, expected, dates, heading):
    values = ["1.5", "2.5", "3.5", "4.5"]
    wanted = "|".join(["date,x", *map(",".join, zip(expected.split(), values, strict=True))])
    assert (
        read("|".join([f"{heading};x", *map(";".join, zip(dates.split(";"), values, strict=True))])) == wanted
    )
    assert read(f"{heading};{dates}|x;{';'.join(values)}") == wanted


PAIR = "date,a,b|2020Q3,1,5|2020Q4,2,6|2021Q1,3,7|2021Q2,4,8"
LAYOUTS = {
    "BEA": (
        "Table 1.1.5. GDP|[Billions of dollars]|Last Revised on: May 30, 2024||Line,,2020,2020,2021,2021|"
        "Line,,Q3,Q4,Q1,Q2|1,    a,1,2,3,4|,Addenda:,,,,|2,  b,5,6,7,8|Legend / Footnotes:|1. "
        "Excludes software.",
        PAIR,
    ),
    "years merged over quarters": (",2020,,2021,|,III,IV,I,II|a,1,2,3,4|b,5,6,7,8", PAIR),
    "year and quarter": ("year,quarter,a,b|2020,3,1,5|2020,4,2,6|2021,1,3,7|2021,2,4,8", PAIR),
    "quarter and year, unnamed": (",,a,b|3,2020,1,5|4,2020,2,6|1,2021,3,7|2,2021,4,8", PAIR),
    "year on the first row only": ("year,quarter,a,b|2020,3,1,5|,4,2,6|,1,3,7|,2,4,8", PAIR),
    "and newest first": ("date,a,b|2021 Q2,4,8|Q1,3,7|Q4,2,6|Q3,1,5", PAIR),
    "year on its own row": (",a,b|2020,,|Q3,1,5|Q4,2,6|2021,,|Q1,3,7|Q2,4,8", PAIR),
    "annual rows between": ("Period,a,b|2020 Q3,1,5|Q4,2,6|2020,3,11|2021 Q1,3,7|Q2,4,8|Total,9,9", PAIR),
    "year, quarter and date": (
        "year,qtr,date,a,b|2020,3,2020Q3,1,5|2020,4,2020Q4,2,6|2021,1,2021Q1,3,7|2021,2,2021Q2,4,8",
        PAIR,
    ),
    "EViews": (
        "obs\ta\tb|\t\t|2020Q3\t 1.000000\t 5.000000|2020Q4\t 2.000000\t 6|2021Q1\t3\t7|2021Q2\t4\t8",
        PAIR,
    ),
    "aligned with spaces": (
        "date     a   b|2020:3   1   5|2020:4   2   6|2021:1   3   7|2021:2   4   8",
        PAIR,
    ),
    "R row names": ('"a" "b"|"2020Q3" 1 5|"2020Q4" 2 6|"2021Q1" 3 7|"2021Q2" 4 8', PAIR),
    "units under the names": ("date,a,b|,bn,%|2020Q3,1,5|2020Q4,2,6|2021Q1,3,7|2021Q2,4,8", PAIR),
    "numbered columns": (",a,b|,(1),(2)|2020Q3,1,5|2020Q4,2,6|2021Q1,3,7|2021Q2,4,8||Mean,2.5,6.5", PAIR),
    "ABS": (
        ",GDP ;  Chain volume,GDP ;  Current|Unit,$ Millions,$ Millions|Series Type,Trend,Original|"
        "Collection Month,3,3|Series Start,Sep-2020,Sep-2020|Series End,Jun-2021,Jun-2021|No. Obs,4,4|"
        "Series ID,a,b|Sep-2020,1,5|Dec-2020,2,6|Mar-2021,3,7|Jun-2021,4,8",
        PAIR,
    ),
    "Bank of Japan": (
        "Series code,a,b|Name of time-series,Loans,Deposits|Unit,100 million yen,100 million yen|"
        "Start of the "
        "time-series,2020/09,2020/09|2020/09,1,5|2020/12,2,6|2021/03,3,7|2021/06,4,8|2021/09,NA,ND",
        PAIR,
    ),
    "Bank of Canada": (
        "TERMS AND CONDITIONS|https://example.org||SERIES|id,label,description|a,Rate "
        "A,First|b,Rate B,Second||"
        "OBSERVATIONS|date,a,b|2020-07-01,1,5|2020-10-01,2,6|2021-01-01,3,7|2021-04-01,4,8",
        PAIR,
    ),
    "Federal Reserve": (
        "Series Description,Rate one,Rate two|Unit:,Percent,Percent|Multiplier:,1,1|Currency:,NA,NA|"
        "Time Period,a,b|2020Q3,1,5|2020Q4,2,6|2021Q1,3,7|2021Q2,4,8",
        PAIR,
    ),
    "StatCan": (
        "REF_DATE,GEO,Estimates,UOM,UOM_ID,SCALAR_FACTOR,VECTOR,COORDINATE,VALUE,STATUS,DECIMALS|"
        "2020-07,Canada,First,Dollars,81,millions,a,1.1,1,,0|2020-07,Canada,Second,Dollars,81,millions,b,1.2,5,E,0|"
        "2020-10,Canada,First,Dollars,81,millions,a,1.1,2,,0|2020-10,Canada,Second,Dollars,81,millions,b,1.2,6,,0|"
        "2021-01,Canada,First,Dollars,81,millions,a,1.1,3,,0|2021-01,Canada,Second,Dollars,81,millions,b,1.2,7,,0|"
        "2021-04,Canada,First,Dollars,81,millions,a,1.1,4,,0|2021-04,Canada,Second,Dollars,81,millions,b,1.2,8,,0",
        PAIR,
    ),
    "OECD": (
        "LOCATION,Country,SUBJECT,TIME,Time,PowerCode Code,Value,Flag "
        "Codes|AUS,Australia,GDP,2020-Q3,Q3-2020,0,1,|"
        "AUS,Australia,GDP,2020-Q4,Q4-2020,0,2,E|FRA,France,GDP,2020-Q3,Q3-2020,0,5,|FRA,France,CPI,2020-Q4,Q4-2020,0,6,",
        'date,"AUS, GDP","FRA, GDP","FRA, CPI"|2020Q3,1,5,|2020Q4,2,,6',
    ),
    "BLS flat file": (
        "series_id   \tyear\tperiod\t  "
        "value\tfootnote_codes|a\t2020\tM11\t1\t|a\t2020\tM12\t2\t|a\t2020\tM13\t9\t|"
        "a\t2021\tM01\t3\tP|b\t2020\tM12\t5\t|b\t2021\tM01\t6\t",
        "date,a,b|2020M11,1,|2020M12,2,5|2021M01,3,6",
    ),
    "BLS years by months": (
        "CPI for All Urban Consumers|Series Id:,CUUR0000SA0|Years:,2020 to 2021||"
        "Year,Jan,Feb,Mar,Apr,May,Jun,Jul,Aug,Sep,Oct,Nov,Dec,Annual,HALF1,HALF2|"
        "2020,,,,,,,,,,,1,2,9,9,9|2021,3,4,,,,,,,,,,,,,",
        "date,CUUR0000SA0|2020M11,1|2020M12,2|2021M01,3|2021M02,4",
    ),
    "quarters by years": (
        ",2020,2021|Q1,,3|Q2,,4|Q3,1,|Q4,2,",
        "date,value|2020Q3,1|2020Q4,2|2021Q1,3|2021Q2,4",
    ),
    "IMF outlook": (
        "WEO Country Code\tISO\tWEO Subject Code\tCountry\tUnits\t2019\t2020\t2021\tEstimates Start After|"
        "111\tUSA\tNGDP\tUnited States\tDollars\t21,380.975\t21,060.450\tn/a\t2020|"
        "111\tUSA\tLUR\tUnited States\tPercent\t3.683\t8.092\t--\t2019||International Monetary "
        "Fund, April 2023",
        "date,NGDP,LUR|2019,21380.975,3.683|2020,21060.45,8.092",
    ),
    "countries by indicators": (
        "Country Name,Country Code,Series Name,2019 [YR2019],2020 "
        "[YR2020]|Chad,TCD,GDP,1,2|Chad,TCD,CPI,3,..|"
        "Peru,PER,GDP,5,6|,,,,|Data from database: World Development Indicators,,,,",
        'date,"Chad, GDP","Chad, CPI","Peru, GDP"|2019,1,3,5|2020,2,,6',
    ),
    "flags between years": (
        "TIME,2019,,2020,|GEO (Labels),,,,|Belgium,1,,2,p|Spain,:,,4,e||Special value|:,not available",
        "date,Belgium,Spain|2019,1,|2020,2,4",
    ),
    "panel": (
        "country,year,gdp,cpi|DE,2019,1,2|DE,2020,3,4|FR,2019,5,6|FR,2020,7,8",
        'date,"DE, gdp","DE, cpi","FR, gdp","FR, cpi"|2019,1,2,5,6|2020,3,4,7,8',
    ),
    "stacked series that do not overlap": (
        "series,date,value|a,2019,1|a,2020,2|b,2021,3|b,2022,4",
        "date,a,b|2019,1,|2020,2,|2021,,3|2022,,4",
    ),
    "labels written once": (
        "name,year,value|a,2019,1|,2020,2|b,2019,3|,2020,4",
        "date,a,b|2019,1,3|2020,2,4",
    ),
    "merged headings": (
        ",Exports,,Imports,,Balance|Year,Oil,Other,Oil,Other,|2019,1,2,3,4,5|2020,6,7,8,9,0",
        'date,"Exports, Oil","Exports, Other","Imports, Oil","Imports, Other",Balance|2019,1,2,3,4,5|2020,6,7,8,9,0',
    ),
    "side by side": (
        "Date,a,,Date,b|2020Q3,1,,2020Q4,6|2020Q4,2,,2021Q1,7|,,,2021Q2,8",
        "date,a,b|2020Q3,1,|2020Q4,2,6|2021Q1,,7|2021Q2,,8",
    ),
    "FRED-MD": (
        "sasdate,a,b|Transform:,5,2|11/1/1959,1,5|12/1/1959,2,6|1/1/1960,3,7|,,",
        "date,a,b|1959M11,1,5|1959M12,2,6|1960M01,3,7",
    ),
    "a missing row": ("date,a|2020Q1,1|2020Q2,2|2020Q4,4", "date,a|2020Q1,1|2020Q2,2|2020Q3,|2020Q4,4"),
    "a column of remarks": ("date,a,event|2019,1,|2020,2,pandemic|2021,3,", "date,a|2019,1|2020,2|2021,3"),
    "money is no month": (
        "year,M1,M2,M3,M4|2019,1,2,3,4|2020,5,6,7,8",
        "date,M1,M2,M3,M4|2019,1,2,3,4|2020,5,6,7,8",
    ),
    "a dummy is no quarter": (
        "year,war,a|1913,1,5|1914,1,6|1915,2,7|1916,2,8",
        "date,war,a|1913,1,5|1914,1,6|1915,2,7|1916,2,8",
    ),
    "year, month and day": (
        "year,month,day,a|2020,1,30,1|2020,1,31,2|2020,2,3,3",
        "date,a|2020-01-30,1|2020-01-31,2|2020-02-03,3",
    ),
    "Australian fiscal quarters": (
        "year,quarter,a|2019-20,Q1,1|,Q2,2|,Q3,3|The financial year runs from July to June.",
        "date,a|2019Q3,1|2019Q4,2|2020Q1,3",
    ),
    "no header": ("2019,1,2|2020,3,4|2021,5,6", "date,column B,column C|2019,1,2|2020,3,4|2021,5,6"),
    "cross-section": (
        "country,gdp,pop|Chad,1950,2|Peru,2010,NA|Fiji,1987,4",
        "obs,gdp,pop|1,1950,2|2,2010,|3,1987,4",
    ),
    "one undated column": ("x|1,5|2,25|3", "obs,x|1,1.5|2,2.25|3,3"),
    "German numbers": (
        "Jahr;a;b|2019;1.234;1,5|2020;12.345,6;2,125",
        "date,a,b|2019,1234,1.5|2020,12345.6,2.125",
    ),
    "dressed numbers": (
        "year;a;b;c|2019;1 234,5;5,5%;−1,5 p|2020;1'000;6 %;1,2E+03",
        "date,a,b,c|2019,1234.5,5.5,-1.5|2020,1000,6,1200",
    ),
    "a column of other dates": (
        "date,a,announced,b|2020Q3,1,2020-10-28,5|2020Q4,2,2021-01-28,6|2021Q1,3,2021-04-28,7|2021Q2,4,2021-07-28,8",
        PAIR,
    ),
    "months, then years": (
        "Made from 202401 data, by X||,a|192611, 1|192612, 2|192701, 3|| Annual: "
        "January-December|,a| 1927, 8| 1928, 9",
        "date,a|1926M11,1|1926M12,2|1927M01,3",
    ),
    "a panel with numbered units": (
        "nr,year,wage|13,1980,1|13,1981,2|17,1980,3|17,1981,4",
        'date,"13, wage","17, wage"|1980,1,3|1981,2,4',
    ),
    "midnight in UTC": ("date,a|2019-12-31T23:00:00Z,1|2020-01-31T23:00:00Z,2", "date,a|2020M01,1|2020M02,2"),
    "years formatted as numbers": (
        "year;month;a|2.020;11,0;1,5-|2.020;12,0;2",
        "date,a|2020M11,-1.5|2020M12,2",
    ),
    "symbols on every row": ("series,date,value|€/$,2019,1|€/$,2020,2", "date,€/$|2019,1|2020,2"),
    "Chinese names": ("date,冷阂廖舶|2019,1|2020,2", "date,冷阂廖舶|2019,1|2020,2"),
    "a title over row numbers": ("Our data,,|,date,a|1,2019,5|2,2020,6", "date,a|2019,5|2020,6"),
    "undated, with empty rows": ("obs,a,b|1,5,6|,,|2,7,8", "obs,a,b|1,5,6|2,7,8"),
    "lakhs": ('year,a|2019,"1,23,456"|2020,"12,345"', "date,a|2019,123456|2020,12345"),
}


@pytest.mark.parametrize(("text", "expected"), LAYOUTS.values(), ids=LAYOUTS)
def test_layouts(read, text, expected):
    assert read(text) == expected


@pytest.mark.parametrize(
    ("text", "setting", "expected"),
    [
        (
            "date,a|01/02/2020,1|01/03/2020,2|01/04/2020,3",
            "date_order=dmy",
            "date,a|2020M02,1|2020M03,2|2020M04,3",
        ),
        ("date,a|Q4: 1990-91,1|Q1: 1991-92,2", "fiscal_start=4", "date,a|1991Q1,1|1991Q2,2"),
        ("date,a|Q4: 1990-91,1|Q1: 1991-92,2", "fiscal_start=7", "date,a|1991Q2,1|1991Q3,2"),
        ("date,a|2019,-|2020,2", "dash=zero", "date,a|2019,0|2020,2"),
        ('date,a|2019,"1,234"|2020,"1,250"', "decimal=point", "date,a|2019,1234|2020,1250"),
        ("date;a|2019;1.234|2020;1.250", "decimal=comma", "date,a|2019,1234|2020,1250"),
        ("date,a|2019,(1.5)|2020,2", "brackets=negative", "date,a|2019,-1.5|2020,2"),
        ("date,a|2019,1|2020,-999|2021,3", "nines=missing", "date,a|2019,1|2020,|2021,3"),
        ("date,a|2019,1|2020,secret|2021,3", 'missing=["secret"]', "date,a|2019,1|2020,|2021,3"),
        ("date,a|spring 1990,1|autumn 1990,2", "layout=undated", "obs,a|1,1|2,2"),
        (
            "date,a|FY2020 Q1,1|FY2020 Q2,2|The year runs October to September",
            "fiscal_label=end",
            "date,a|2019Q4,1|2020Q1,2",
        ),
    ],
)
def test_what_is_ambiguous_is_asked(read, text, setting, expected):
    with pytest.raises(InputError) as question:
        read(text)
    assert setting in str(question.value)
    assert read(text, setting) == expected


@pytest.mark.parametrize(
    ("text", "settings", "expected"),
    [
        ("a|1|2", ["start=1990Q4"], "date,a|1990Q4,1|1991Q1,2"),
        ("date,a|1990-91,1|1991-92,2", ["fiscal_label=end"], "date,a|1991,1|1992,2"),
        (
            "date,a|2020-02,1|2020-03,1|2020-04,1|2020-05,2|2020-06,3",
            ["convert=quarterly", "by=sum"],
            "date,a|2020Q2,6",
        ),
        ("date,a,b|Transform:,2,1|2019,1,5|2020,3,6", ["transform=true", "columns=a"], "date,a|2020,2"),
        ("date,a|2019,1|2020,2||date,b|2019,3|2020,4", ["cells=A5:B7"], "date,b|2019,3|2020,4"),
        ("from,to,a|2019,2020,1|2020,2021,2", ["time=to", "columns=a"], "date,a|2020,1|2021,2"),
        ("date,a,b|,Output,Prices|2019,1,2|2020,3,4", ["header=2"], "date,Output,Prices|2019,1,2|2020,3,4"),
        ("date,a|2020-03-31,1", ["frequency=quarterly"], "date,a|2020Q1,1"),
    ],
)
def test_choices(read, text, settings, expected):
    assert read(text, *settings) == expected


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("", "empty"),
        ("date,a,b|", "no numbers"),
        ("date,a,b|2020Q1,1,2|2020Q2,3,4|2020Q2,5,6", "2020Q2 appears twice, in row 3 and row 4"),
        ("id,date,value|a,2019,1|a,2020,2|b,2019,3|b,2019,4", "2019 appears twice for b"),
        ("date,gdp|2020-01-01,1|2020-04-01,1O2|2020-07-01,3", "gdp in 2020Q2 is '1O2' (row 3, column B)"),
        ("date,a|2019,1|2020,12k|2021,3", "'12k'"),
        ("date,a|2019Q1,1.5K|2019Q2,2.1M", "'1.5K' in row 2, column B is not a number"),
        ("year,a|2019,$1.5 bn|2020,$2 bn|2021,$3 bn", "'$1.5 bn' in row 2, column B is not a number"),
        ("date,a|2019,1.5%|2020,0.02|2021,3%", "'1.5%' (row 2, column B), but a in 2020 is '0.02' (row 3"),
        ("year,Q1,Q2,Q3,Q4|2019,1%,0.02,3%,4%|2020,1%,0.03,3%,4%", "'0.02' (row 2, column C)"),
        ("date,a|" + "|".join(f"Jan-{y % 100:02},1.5" for y in range(1913, 2024)), "Two-digit years cannot"),
        ("date,a|2019/1-3,1|2019/2-4,2|2019/3-5,3|2019/4-6,4", "'2019/2-4' in row 3 is not a date"),
        ("date,a|2021/1-3,1|10-12,2|7-9,3|4-6,4|2020/1-3,5", "'10-12' in row 3"),
        ("date,a|2019/4-6,1|7-9,2|10-12,3|1-3,4|2020/4-6,5", "fiscal year 2019 start or end"),
        ("date,a|2019 Q3,1|Q4,2|Q1,3|Q2,4|2020 Q3,5", "'Q1' in row 4 is not a date"),
        ("date,a|2019,900|2020,1.2 m|2021,950", "'1.2 m' (row 3, column B), which is not a number"),
        ("date,a,b|2018,1,2|2019,1,2|date,b,a|2020,2,1", "second table"),
        ("date,a|2019,1|2020,inf|2021,3", "'inf'"),
        ("date,a|2020Q3,1|2020Q5,2|2021Q1,3", "'2020Q5' in row 3 is not a date"),
        ("date,a|202OQ2,1|2020Q3,2|2020Q4,3", "'202OQ2' in row 2"),
        ("date,a|2020-01-31,1|2020-02-30,2|2020-03-31,3", "'2020-02-30' in row 3"),
        ("date,a|2020Q3,1|,2|2021Q1,3", "no date in row 3"),
        ("date,a,b|2019,1,2|2020,3,4|2021,5", "cut short: its last row, 4"),
        ('date,a,b|2019,1,2|2020,"3","4', "row 3 is never closed"),
        ("date,a,b|2019,1,2|2020,4|2021,5,6", "Row 3 has 2 cells"),
        ("date,a,b|2019,1,2|2020,3,5,4|2021,5,6", "Row 3 has 4 cells"),
        ("date,a|2019,1,5|2020,2,5|2021,3,5", "Row 2 has 3 cells"),
        ("date,gdp|2018,1|2019,2||date,cpi|2020,3|2021,4", "second table"),
        ("date,a|2019Q1,1|2019Q2,2|2091Q3,3|2019Q4,4|2020Q1,5", "2091Q3 in row 4 stands between"),
        (",a|2021 Q1,2|Q4,3|Q3,4|Q2,5|2020 Q1,6|Q4,7", "'Q4' in row 3"),
        ("year,qtr,a|2021,Q2,1|,Q1,2|,Q4,3|,Q3,4|2020,Q2,5", "no date in row 3"),
        ("date,a|2020-01-01,1|2020-02-01,2|2020-0", "cut short"),
        ("a,b|oops,2|1,3|3,4|5,6", "'oops'"),
        ("country,2019,2020,2021|", "nothing but row 1"),
        ("<!DOCTYPE html><html><body>Not found</body></html>", "web page"),
    ],
)
def test_faults_are_named(read, text, words):
    with pytest.raises(InputError) as error:
        read(text)
    assert words in str(error.value)


@pytest.mark.parametrize("years", [1, 2, 12, 23, 40])
@pytest.mark.parametrize("first", ["{} Jan", "{},|Jan"])
def test_months_under_a_year_that_is_written_once(read, years, first):
    later = ["Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"]
    dates = [date for year in range(1980, 1980 + years) for date in (first.format(year), *later)]
    wanted = [f"{1980 + i // 12}M{i % 12 + 1:02},{i}.5" for i in range(len(dates))]
    assert read("|".join(["Period,x", *(f"{d},{i}.5" for i, d in enumerate(dates))])).split("|")[1:] == wanted


def test_ranges_of_months_beside_their_year(read):
    text = "year,months,x|2019,7-9,1.5|,10-12,2.5|2020,1-3,3.5|,4-6,4.5"
    assert read(text) == "date,x|2019Q3,1.5|2019Q4,2.5|2020Q1,3.5|2020Q2,4.5"


def test_bare_numbers_among_percentages(read):
    text = "date,a,b|2019,1.5%,0.5|2020,0.035,0.25"
    assert read(text, "percent=fraction") == "date,a,b|2019,1.5,0.5|2020,3.5,0.25"
    assert read(text, "percent=percent") == "date,a,b|2019,1.5,0.5|2020,0.035,0.25"
    long = "id,date,value|a,2019,1.5%|a,2020,0|b,2019,0.5|b,2020,0.25"
    assert read(long) == read("date,a,b|2019,1.5,0.5|2020,0,0.25")


def test_names_that_a_spreadsheet_would_run_are_guarded_and_read_back(read, tmp_path):
    printed = read("date,-x,=1+1,'s|2019,1,2,3|2020,4,5,6")
    assert printed.startswith("date,'-x,'=1+1,'s|")
    assert read(printed) == printed
    assert list(read_data(tmp_path / "data.csv")) == ["-x", "=1+1", "'s"]
