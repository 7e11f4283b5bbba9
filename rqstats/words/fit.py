"""What `fit` says of its model."""

import json
from collections.abc import Iterator

import polars as pl

from rqstats.core.arrays import Row
from rqstats.core.nouns import cluster_noun, listed, plural_of
from rqstats.models.blend.views import FINGERPRINT
from rqstats.schemas.result_tables import Tables
from rqstats.trust.facts import ModelFacts
from rqstats.words import paragraphs
from rqstats.words import performance as performance_words
from rqstats.words.comparison import Scale, is_sure
from rqstats.words.fit_tables import SIMPLE_NAMES, fit_listings, short_table
from rqstats.words.phrases import Answer, Words, number

LEGEND = (
    "Covered: the share of reference values inside their intervals. Missed: the share that is ok "
    "and yet wrong, or outside its interval. Each row is judged by the other folds' limits."
)
BLIND = 0.1  # of a condition's rows are missed, beyond the clean share
_FEW_CLUSTERS = 20
_MATTERS = 0.05  # of the error
_PASTED = 10
_MEMBERS_NAMED = 3
_OWN_AXES = (
    "WARNING: each class has its own wavenumber axis, as when each was measured on another day or "
    "instrument. The model may tell those apart, and not the samples, which no figure here can "
    "show. Measure the classes together before you trust it."
)
_VIEWS = {
    "as_is": "the plain spectrum",
    "smooth": "the smoothed spectrum",
    "slope": "the first derivative",
    "slope_snv": "the normalised first derivative",
    "fine_slope_snv": "the normalised, finer first derivative",
    "curvature": "the second derivative",
    "bands_snv": "the baseline-corrected, normalised bands",
    "root_snv": "the square root of the baseline-corrected bands",
}


def fit_answer(results: Tables) -> Answer:
    """How good the model is, what it cannot see, and what to do next."""
    manifest = results.manifest
    [task] = manifest["study"]["tasks"]
    if manifest["model"].get("is_untested"):
        return _of_an_untested_library(results, task)
    facts: ModelFacts = manifest["model"]
    rows = results.table("performance").filter(pl.col("method").is_null())
    standing = manifest["standings"][task["name"]]
    noun = cluster_noun(manifest, task["name"])
    sentences = [_OWN_AXES] * facts["has_axis_by_class"]
    sentences += performance_words.against_guessing(rows, standing)
    if standing["at_chance"]:
        sentences.append("The model is kept, but none of its predictions will be `ok`.")
    else:
        sentences += [_of_spectra(manifest, task), *performance_words.of_votes(rows, noun)]
        sentences += [*_of_the_blend(results, facts), *_of_few_clusters(results, task, noun)]
        sentences += [*_of_strangers(results, facts), _of_blind_spots(results.table("reliability"))]
    sentences += _of_more_samples(results, task, standing["at_chance"])
    if not standing["at_chance"]:
        sentences.append("Next: `rqstats predict` with this folder and your new spectra.")
    sentences += performance_words.of_suspects(
        results.table("suspects"), results.table("clusters").height
    )
    to_paste = ""
    if faulty := facts["faulty"]:
        sentences.append(
            f"In {len(faulty):,} of them the spectrum itself shows damage, such as a spike. Only "
            "those may be left out, by this line in the [[task]] of the study file:"
        )
        to_paste = (
            f"exclude = {json.dumps([*task['exclude'], *faulty[:_PASTED]], ensure_ascii=False)}"
        )
    setting = performance_words.of_setting(facts["setting"])
    title = (
        f"{task['name']}: {task['kind']} by {task['model']}{setting}, on new samples "
        "(95% intervals in brackets)"
    )
    details = [
        "Damage that looks like a change of the sample cannot be seen. The shares hold for samples "
        "like these."
    ]
    return Answer(title, sentences, to_paste, details, short_table(results, task))


def _of_an_untested_library(results: Tables, task: Row) -> Answer:
    classes = results.manifest["model"]["classes"]
    passing = results.table("unknowns")["ok"][0]
    sentences = [
        "No accuracy could be measured, since hardly a class has a second sample to test with.",
        "A new spectrum is `ok` only if it is nearer to a class than the classes are to each "
        f"other. When a class was left out, {passing:.0%} of its spectra passed. Other specimens "
        "of a known class often do not, so read the hit list too.",
        "A substance that looks like a known class cannot be refused, and gets its name.",
        "Next: `rqstats predict` with this folder and your new spectra.",
    ]
    title = f"{task['name']}: a library of {task['spectra']:,} spectra in {classes:,} classes"
    return Answer(title, sentences)


def _of_spectra(manifest: Row, task: Row) -> str:
    """What it was fitted on, and how many clean spectra are `ok`."""
    facts: ModelFacts = manifest["model"]
    settings = manifest["settings"]
    said = f"It was fitted on {task['spectra']:,} spectra"
    if settings["to"]:
        standards = f" with {facts['standards']} standards" * bool(facts["standards"])
        said += f", and moved to {settings['to']} by {settings['remedy']}{standards}"
    elif "home" in task:
        said += f", those whose {task['setup']} is {' or '.join(task['home'])}"
    wide = (
        " The intervals are wider than the RMSE needs, since some damage looks like a change of "
        "the sample; a normalising step such as snv may help."
    )
    wide *= facts.get("is_widened", False)
    return f"{said}. Of undamaged new ones, {facts['ok']:.0%} are `ok`.{wide}"


def _of_the_blend(results: Tables, facts: ModelFacts) -> Iterator[str]:
    """Which members carry the weight, and whether the simple model would do."""
    if results.members is not None and results.members.height:
        weights = results.members.group_by("view", "kind").agg(pl.sum("weight"))
        weights = weights.with_columns(pl.col("weight") / pl.sum("weight"))
        heaviest = weights.sort(-pl.col("weight"), "view", "kind").head(_MEMBERS_NAMED)
        said = (_member(*row) for row in heaviest.rows())
        yield f"Most weight goes to {listed(said)}."
    if simple := facts["yardstick"]:
        name = SIMPLE_NAMES[simple["name"]]
        how = (
            f"If you need the simpler model, give --model {simple['name']}, or `model` in the "
            "study."
        )
        if simple["gain"]["estimate"] <= _MATTERS * simple["error"]:
            yield f"Here {name} is as good. {how}"
        elif not is_sure(simple["gain"]):
            yield f"Its lead over {name} is not proven. {how}"


def _member(view: str, kind: str, weight: float) -> str:
    region = " of the fingerprint region" * view.startswith(FINGERPRINT)
    return f"a {kind} fit to {_VIEWS[view.removeprefix(FINGERPRINT)]}{region} ({weight:.0%})"


def _of_few_clusters(results: Tables, task: Row, noun: str) -> Iterator[str]:
    tested = results.table("clusters")["cluster"].n_unique()
    if task["kind"] == "regression" and tested < _FEW_CLUSTERS:
        yield (
            f"The intervals rest on only {tested} {noun}. They hold on average over such fits, but "
            "one fit's can be far too narrow: check them on samples of known value."
        )


def _of_strangers(results: Tables, facts: ModelFacts) -> Iterator[str]:
    """How often a class that the model lacks, or a blank, is `ok`."""
    if facts["blanks_ok"] is None:
        return
    rows = results.table("unknowns").sort("ok", descending=True, maintain_order=True)
    if rows.is_empty():
        yield "How often an unknown class would be `ok` cannot be measured with so few classes."
    else:
        share = rows.select(pl.col("ok").dot("spectra") / pl.sum("spectra")).item()
        worst = f" ({rows['ok'][0]:.0%} for {rows['class'][0]})" * (rows.height > 1 and share > 0)
        yield f"When a class was left out of the fit, {share:.0%} of its spectra were `ok`{worst}."
    if rows.is_empty() or rows["ok"][0] > 0.05:
        yield "A substance that looks like a known class cannot be refused, and gets its name."
    if facts["blanks_ok"] > 0.05:
        yield (
            f"Of imitated blanks, {facts['blanks_ok']:.0%} are `ok`, as when some fitted "
            "spectra show little but noise. Add real blanks as a class of their own."
        )


def _of_blind_spots(reliability: pl.DataFrame) -> str:
    """Which damages leave wrong answers `ok`."""
    clean = reliability.filter(pl.col("perturbation").is_null())["missed"][0]
    blind = reliability.filter(pl.col("missed") > clean + BLIND).sort("missed", descending=True)
    if blind.is_empty():
        kinds = reliability["perturbation"].drop_nulls().n_unique()
        return f"It has no blind spot among the {kinds} kinds of damage that were tried."
    said = [
        f"{name} of {listed(map(number, rows['strength'].sort()))} {rows['unit'][0]}, under which "
        f"{'up to ' * (rows.height > 1)}{rows['missed'][0]:.0%} of answers are `ok` and yet wrong"
        for (name,), rows in blind.group_by("perturbation", maintain_order=True)
    ]
    return f"It cannot see {'; or '.join(said)}."


def _of_more_samples(results: Tables, task: Row, at_chance: bool) -> Iterator[str]:
    """Whether more samples would help, by the learning curve's last two points."""
    gain = results.manifest["model"]["gain_from_half"]
    if gain is None:
        yield "Whether more samples would help is not known, since half of them are too few to fit."
        return
    half, every = results.table("learning_curve").tail(2).to_dicts()
    scale = Scale.of(task, half["error"], every["error"])
    groups = results.manifest["model"]["groups"]
    samples = (f"{groups:,} " if groups else "") + plural_of(task.get("group") or task["cluster"])
    change = (
        f"with {half['groups'] / every['groups']:.0%} of your {samples} "
        f"the {scale.name} would be {scale.plain(half['error'])}{scale.unit}, against "
        f"{scale.plain(every['error'])}{scale.unit} with all"
    )
    matters = gain["estimate"] > 0 and gain["estimate"] >= _MATTERS * half["error"]
    if matters and is_sure(gain):
        yield f"More samples would {'perhaps ' * at_chance}help: {change}."
    elif matters and not at_chance:
        yield f"More samples may help, though that is not proven: {change}."
    else:
        yield f"More samples are not shown to help: {change}."


WORDS = Words(lambda results: [fit_answer(results)], fit_listings, LEGEND, paragraphs.of_fit)
