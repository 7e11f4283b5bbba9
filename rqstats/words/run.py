"""What `run` and `infer` say."""

from rqstats.core.names import TUNED, TUNED_UNSEEN
from rqstats.inference.evidence import evidence
from rqstats.schemas.result_tables import Tables
from rqstats.words import paragraphs
from rqstats.words.measures import LEGEND, measure_answer, measure_listing
from rqstats.words.phrases import Answer, Listing, Words
from rqstats.words.tolerances import model_answer, tolerance_answer
from rqstats.words.tuned import tuned_answer


def _answers(results: Tables) -> list[Answer]:
    """On the model, its tolerances and the measures."""
    main = [analysis for analysis in evidence(results).values() if not analysis.is_control]
    said = []
    for task in results.manifest.get("study", {}).get("tasks", ()):
        said.append(model_answer(results, task))
        working = (
            analysis
            for analysis in main
            if analysis.key[0] == task["name"] and not analysis.at_chance
        )
        said += [tolerance_answer(results, analysis) for analysis in working]
    for analysis in main:
        said.append(measure_answer(results, analysis))
        if {(TUNED, "oc"), (TUNED_UNSEEN, "oc")} <= analysis.estimates.keys():
            said.append(tuned_answer(results, analysis))
    return said


def _listings(results: Tables) -> list[Listing]:
    return [measure_listing(analysis) for analysis in evidence(results).values()]


WORDS = Words(_answers, _listings, LEGEND, paragraphs.of_measures)
