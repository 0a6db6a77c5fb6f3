"""`curate analyse`."""

import functools
from collections.abc import Callable
from datetime import datetime
from pathlib import Path
from typing import Any

import click

from curate.curation.cli.options import (
    DAY,
    INPUT_FILE,
    INPUT_FOLDER,
    OUTPUT,
    json_option,
    names,
    note,
    pairs,
    print_json,
    seed_option,
    table_options,
)
from curate.modeling import studies

_Decorator = Callable[[Callable[..., Any]], Any]
_MONTHS = click.IntRange(1, 600)
_min_authors = click.option(
    "--min-authors", default=11, show_default=True, help="The fewest authors who must use a token."
)


class _InOrder(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)


@click.group(cls=_InOrder)
def command() -> None:
    """Run one of the published cohort analyses on a release.

    Each prints its tables. They look back over de-identified data, quote no post and name no author.

    \b
    curate analyse groups release --html groups.html
    curate analyse effects shift-release -o effects
    """


def _analysis(function: Callable[..., Any]) -> click.Command:
    """Make a subcommand of a function that takes an open release and returns findings."""

    @functools.wraps(function)
    def run(release: Path, out: Path | None, html: Path | None, as_json: bool, **given: Any) -> None:
        from curate.curation.files import refuse_overwrite, require_new_folder
        from curate.curation.release import open_release
        from curate.modeling.progress import show_progress

        if out:
            require_new_folder(out)
        if html:
            paths = [release, *(value for value in given.values() if isinstance(value, Path))]
            paths += [Path(value) for value in given.get("settings", {}).values() if value]
            refuse_overwrite(html, [file for path in paths for file in (path, *path.glob("*"))])
        with show_progress():
            findings = function(open_release(release), **given)
        if out:
            findings.write(out)
            note(f"Wrote {out}. Its page is {out / 'report.html'}.")
        if html:
            findings.report.write(html)
            note(f"Wrote {html}.")
        if as_json:
            print_json(findings.document())
        else:
            click.echo(findings.report.text())

    shared: list[_Decorator] = [
        click.option(
            "-o", "--out", type=OUTPUT, metavar="DIR", help="A new folder for the page and full tables."
        ),
        click.option("--html", type=OUTPUT, metavar="PAGE", help="Write the page, with its plots."),
        json_option,
        click.argument("release", type=INPUT_FOLDER),
    ]
    return command.command()(functools.reduce(lambda inner, option: option(inner), shared, run))


def _folds(default: int = 5) -> _Decorator:
    """Add the protocol's options. The command receives `protocol`."""

    def decorate(function: Callable[..., Any]) -> Any:
        @functools.wraps(function)
        def gathered(*args: Any, folds: int, seed: int, **given: Any) -> Any:
            from curate.modeling.evaluation.splits import Protocol

            return function(*args, protocol=Protocol(folds=folds, seed=seed), **given)

        option = click.option(
            "--folds",
            type=click.IntRange(2, 100),
            default=default,
            show_default=True,
            help="They share no author.",
        )
        return option(seed_option(gathered))

    return decorate


def _settings(owner: str) -> _Decorator:
    def read(ctx: click.Context, param: click.Parameter, values: tuple[str, ...]) -> dict[str, str | None]:
        return {
            name.strip().replace("-", "_"): value or None for name, value in pairs(ctx, param, values).items()
        }

    return click.option(
        "--set", "settings", multiple=True, metavar="NAME=VALUE", callback=read, help=f"A setting of {owner}."
    )


@_analysis
@click.option("--observe", type=_MONTHS, default=6, show_default=True, help="Months of posts to read.")
@click.option("--forecast", type=_MONTHS, default=1, show_default=True, help="Months that give the group.")
@click.option("--liwc", type=INPUT_FILE, help="A LIWC .dic file, in place of Empath's categories.")
def groups(release: Any, **given: Any) -> Any:
    """Lee: severe and low-risk authors, by symptoms and words.

    \b
    curate analyse groups release --liwc LIWC2015.dic
    """
    return studies.analyse_groups(release, **given)


@_analysis
@click.option("--by", metavar="COLUMN", help="The groups. By default, the diagnosis.")
@click.option(
    "--days", type=click.IntRange(1, 36_500), default=180, show_default=True, help="The silence's length."
)
@click.option("--end", type=DAY, help="The last day that the data cover. By default, the latest post's.")
def survival(release: Any, end: datetime | None, **given: Any) -> Any:
    """Lee: the time until an author goes 180 days without a post.

    \b
    curate analyse survival release --end 2021-09-30 --html survival.html
    """
    return studies.analyse_survival(release, end=end.date() if end else None, **given)


@_analysis
def markers(release: Any) -> Any:
    """De Choudhury: 17 measures of style and interaction.

    \b
    curate analyse markers shift-release
    """
    return studies.analyse_markers(release)


@_analysis
@_folds()
def fits(release: Any, **given: Any) -> Any:
    """De Choudhury: five logistic models, and their deviances.

    \b
    curate analyse fits shift-release --folds 10
    """
    return studies.analyse_fits(release, **given)


@_analysis
@_min_authors
@seed_option
def effects(release: Any, **given: Any) -> Any:
    """De Choudhury: tokens' effects, by propensity matching.

    \b
    curate analyse effects shift-release -o effects
    """
    return studies.analyse_effects(release, **given)


@_analysis
@click.option(
    "--themes", type=click.IntRange(2, 100), default=6, show_default=True, help="The most clusters."
)
@click.option("--top", type=click.IntRange(1), help="Cluster this many tokens, significant or not.")
@_min_authors
@seed_option
def themes(release: Any, **given: Any) -> Any:
    """De Choudhury: those tokens, clustered by co-occurrence.

    \b
    curate analyse themes shift-release --top 300 --html themes.html
    """
    return studies.analyse_themes(release, **given)


@_analysis
@click.option(
    "--alpha", "alphas", multiple=True, metavar="A,B", callback=names, help="Months.  [default: 2,3,6,9,12]"
)
@click.option(
    "--groups", multiple=True, metavar="A,B", callback=names, help="Presets of `huang`. By default, all."
)
@_settings("the model `huang`")
@_folds(10)
def features(release: Any, alphas: list[str], **given: Any) -> Any:
    """Huang: each group of features before a diagnosis.

    \b
    curate analyse features onset-release --set age_lexicon=age.csv
    curate analyse features onset-release --alpha 2,12 --groups late,text
    """
    if alphas:
        given["alphas"] = [_MONTHS(alpha) for alpha in alphas]
    return studies.analyse_features(release, **given)


@_analysis
@click.option("--alpha", type=_MONTHS, default=2, show_default=True, help="Months in a window.")
@click.option(
    "--months", type=_MONTHS, default=12, show_default=True, help="Months before the anchor to cover."
)
@click.option(
    "--lower", default=0.5, show_default=True, help="A window from this probability joins a prodrome."
)
@click.option("--upper", default=0.8, show_default=True, help="A window above this probability ends one.")
@_settings("the model `huang`")
@_folds()
def prodrome(release: Any, **given: Any) -> Any:
    """Huang: sliding windows and the prodrome filter.

    \b
    curate analyse prodrome onset-release --html prodrome.html
    """
    return studies.analyse_prodrome(release, **given)


@_analysis
@click.option("--statements", type=INPUT_FILE, help="A table of `scale`, `text` and `label` (1 or 0).")
@table_options()
@seed_option
def constructs(release: Any, **given: Any) -> Any:
    """Roy: nine construct networks, against SVMs and scales.

    \b
    curate analyse constructs ideation-release --statements scales.csv
    """
    return studies.analyse_constructs(release, **given)


@_analysis
@click.option(
    "--by", multiple=True, metavar="COLUMN", callback=names, help="Also give results for these groups."
)
@click.option("--attempt", metavar="COLUMN", help="A yes-or-no column for a past attempt or plan.")
@_settings("the task `ideation`")
@_folds()
def events(release: Any, **given: Any) -> Any:
    """Roy: held-out results for events of ideation.

    \b
    curate analyse events ideation-release --by sex --attempt attempt
    curate analyse events ideation-release --set split=date --set date=2018-08-01
    """
    return studies.analyse_events(release, **given)


@_analysis
@_folds()
def peaks(release: Any, **given: Any) -> Any:
    """Roy: peaks above a personal threshold, by lead time.

    \b
    curate analyse peaks ideation-release --html peaks.html
    """
    return studies.analyse_peaks(release, **given)


@_analysis
@click.option("--run", type=INPUT_FOLDER, required=True, help="A model saved by `curate train`.")
@click.option(
    "--rates", type=INPUT_FILE, required=True, help="`region`, with `rate` or `deaths` and `population`."
)
@click.option(
    "--by", default="region", show_default=True, metavar="COLUMN", help="The release's column of regions."
)
@table_options()
def regions(release: Any, **given: Any) -> Any:
    """Roy: regions' mean scores against a table of rates.

    \b
    curate analyse regions regional-release --run saiph-run --rates rates.csv
    """
    return studies.analyse_regions(release, **given)
