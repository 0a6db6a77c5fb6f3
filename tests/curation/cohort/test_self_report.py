"""Every sentence here is invented."""

from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from curate.curation.cohort import find_self_report
from curate.curation.cohort.self_report import MENTION, retracts

POSTED = datetime(2021, 6, 15, tzinfo=UTC)


def cases(block):
    return [[cell.strip() for cell in line.split("|")] for line in block.strip().splitlines()]


REPORTS = cases("""
I was diagnosed with bipolar type-I last year. | BD-I |
I’ve been diagnosed w/ Bipolar II since March 2019 | BD-II | 2019-03
im diagnosed bi-polar | |
Just got diagnosed with BP2 today and I'm scared | BD-II | 2021-06
Newly diagnosed bipolar 1, any advice? | BD-I |
Hi all, recently diagnosed with cyclothymia. | NOS |
I (24F) was formally dx'd with type 2 bipolar 3 months ago | BD-II | 2021-03
I was diagnosed with bipolar 2 years ago | |
I was diagnosed with bipolar 2 months ago | | 2021-04
I was diagnosed with bipolar 2 two months ago | BD-II | 2021-04
I was diagnosed with bipolar I in May 2020 | BD-I | 2020-05
Since I was diagnosed with bipolar I have slept better | |
I was diagnosed with bipolar disorder (type II) last October | BD-II | 2020-10
I was diagnosed with bipolar NOS a few months ago | NOS |
I was diagnosed with bipolar about six months ago | |
I was diagnosed with bipolar a year ago today | | 2020-06
I was diagnosed bipolar last year this month | | 2020-06
I was diagnosed with bipolar in 2010 and today I feel fine | |
Today I told my boss that I was diagnosed with bipolar | |
Last month I was diagnosed with bipolar 2 | BD-II | 2021-05
In January of 2018, I got diagnosed with manic depression | | 2018-01
Three weeks ago my psychiatrist diagnosed me with bipolar 1 | BD-I | 2021-05
I was diagnosed in 04/2017 with bipolar | | 2017-04
I was diagnosed with ADHD in March 2015 and bipolar in May 2016 | | 2016-05
I was diagnosed with ADHD in March 2015 and later bipolar | |
I have been diagnosed with PTSD, OCD, anxiety and bipolar ii. | BD-II |
I was diagnosed at 19 with bipolar | |
I was diagnosed when I was 19 with bipolar disorder | |
I was diagnosed by my psychiatrist as having bipolar | |
I ended up in hospital and was diagnosed with bipolar 1 | BD-I |
My wife left after I was diagnosed with bipolar | |
My mum has it and I was also diagnosed with bipolar | |
I wasn't diagnosed with bipolar until I was thirty | |
I can't believe I got diagnosed with bipolar | |
I was misdiagnosed with depression before being diagnosed with bipolar 2 | BD-II |
I was diagnosed with depression but it was changed to bipolar 2 last week | BD-II | 2021-06
After being diagnosed with bipolar, I quit drinking | |
As someone diagnosed with bipolar 2, this helps | BD-II |
I'm a 31 year old man who was diagnosed with bipolar | |
25M, diagnosed bipolar 1 | BD-I |
They diagnosed me as bipolar at the hospital | |
Dr. Lane gave me a diagnosis of bipolar II yesterday | BD-II | 2021-06
My doctor told me that I have bipolar disorder | |
My psych confirmed it's bipolar 2 | BD-II |
I was told by a psychiatrist that I am bipolar | |
I told my sister about my bipolar diagnosis today | |
I got my bipolar 2 diagnosis in February | BD-II | 2021-02
I received a diagnosis of bipolar I disorder last month | BD-I | 2021-05
I have a bipolar diagnosis | |
My official diagnosis is bipolar 1 with psychotic features | BD-I |
My diagnosis was changed to bipolar 2 | BD-II |
Dx: BP1, GAD | BD-I |
I was dx with bipolar 2 | BD-II |
I have bipolar 2. I was diagnosed in April. | BD-II | 2021-04
I'm bipolar (diagnosed 2015) and sober | |
I was diagnosed with bipolar years back. I have bipolar 1, to be exact. | BD-I |
I was diagnosed with bipolar in December 2030 | |
I was diagnosed with bipolar 2 1/2 years ago | |
I was diagnosed with bipolar 1.5 years ago | |
I was allso diagnosed with bipolar | |
A day off my tablets Got diagnosed with bipolar in May | | 2021-05
My bipolar 2 was diagnosed in March 2020 | BD-II | 2020-03
I've been living with bipolar for a decade (diagnosed, that is) | |
I'm a 40-year-old woman who just got a bipolar diagnosis | |
Nobody gets it I'm 20 and was recently diagnosed with bipolar | |
""")

NO_REPORTS = cases("""
My wife was diagnosed with bipolar
My 19 year old son has just been diagnosed bipolar 1
Sarah was diagnosed with bipolar
I think my dad was diagnosed with bipolar
I have a friend who was diagnosed with bipolar
I'm dating someone diagnosed with bipolar
My husband left me and was later diagnosed with bipolar
My girlfriend (22F), recently diagnosed with bipolar, moved out
After being diagnosed with bipolar, my brother changed
The doctor diagnosed her with bipolar
My mother's bipolar diagnosis explains a lot
I was never diagnosed with bipolar
I haven't been officially diagnosed with bipolar yet
I've never actually been diagnosed as bipolar
Not diagnosed with bipolar, just curious
No one has ever diagnosed me with bipolar
I don't have a bipolar diagnosis
I'm self-diagnosed bipolar
I self diagnosed with bipolar 2
I diagnosed myself with bipolar
My ex diagnosed me with bipolar
I was diagnosed with bipolar by an online quiz
I have undiagnosed bipolar
I was misdiagnosed with bipolar
I was wrongly diagnosed as bipolar
I was diagnosed with bipolar but it turned out to be ADHD
If I get diagnosed with bipolar, will I lose my job?
I might be diagnosed with bipolar soon
I'm trying to get diagnosed with bipolar
I'm scared of being diagnosed with bipolar
I was almost diagnosed with bipolar
How do I get diagnosed with bipolar?
Has anyone here been diagnosed with bipolar?
When were you diagnosed with bipolar?
People diagnosed with bipolar often sleep less
I was diagnosed with depression, not bipolar
I was diagnosed with ADHD and my sister has bipolar
I was diagnosed with depression but I think it's bipolar
I was diagnosed with anxiety and possible bipolar
I was diagnosed with BPD
I was diagnosed with high BP
My doctor thinks I might have bipolar
My doctor said I don't have bipolar
My therapist said I am not bipolar
I think I have bipolar. I was never diagnosed.
I have bipolar. My son was diagnosed last year.
I am bipolar
My bipolar is self-diagnosed
I think my wife is unwell and was diagnosed with bipolar
I wonder whether this is how someone diagnosed with bipolar feels
Few who are "diagnosed" with bipolar stay on it
I am currently getting my bipolar diagnosis
> I was diagnosed with bipolar
She wrote "I was diagnosed with bipolar" in her book
""")


@pytest.mark.parametrize(("text", "kind", "month"), REPORTS)
def test_a_report_gives_its_type_and_month(text, kind, month):
    report = find_self_report(text, POSTED)
    assert report is not None
    assert (report.type or "", f"{report.month:%Y-%m}" if report.month else "") == (kind, month)


@pytest.mark.parametrize("text", [text for (text,) in NO_REPORTS])
def test_what_is_no_report(text):
    assert find_self_report(text, POSTED) is None


def test_the_quick_screen_lets_every_report_through():
    import pandas as pd

    assert pd.Series([text for text, *_ in REPORTS]).str.contains(MENTION, case=False).all()


def test_without_the_posts_time_only_a_full_date_gives_a_month():
    assert find_self_report("I was diagnosed with bipolar last month").month is None
    assert find_self_report("I was diagnosed with bipolar in May 2019").month == datetime(
        2019, 5, 1, tzinfo=UTC
    )


def test_a_retraction_is_the_writers_own_and_about_bipolar():
    assert retracts("Turns out I was misdiagnosed with bipolar")
    assert not retracts("My aunt was misdiagnosed with bipolar")
    assert not retracts("I was misdiagnosed with depression")
    assert not retracts("I wonder if I was misdiagnosed as bipolar")


WORDS = sorted({word for text, *_ in REPORTS + NO_REPORTS for word in text.split()})


@given(st.lists(st.sampled_from(WORDS), max_size=12), st.lists(st.sampled_from(WORDS), max_size=12))
def test_any_words_give_an_answer_and_never_a_future_month(before, after):
    report = find_self_report(" ".join([*before, "diagnosed", "bipolar", *after]), POSTED)
    assert report is None or report.month is None or report.month <= POSTED
