"""report.html: one page that needs nothing else."""

import base64
from typing import Any

import jinja2

from uhdsra import options
from uhdsra.report import answer, figures
from uhdsra.report.class_figures import candidate_label
from uhdsra.report.drawing import png
from uhdsra.runs.run import Run


def render_report(run: Run) -> str:
    """The page of a run, from the template named after its command. All text is escaped."""

    def picture(name: str, *arguments: Any) -> dict[str, Any]:
        figure = getattr(figures, name)(run, *arguments)
        return {
            "data": base64.b64encode(png(figure)).decode(),
            "width": round(100 * figure.get_figwidth()),
        }

    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__), autoescape=True, undefined=jinja2.StrictUndefined
    )
    environment.filters["n"] = "{:,}".format
    environment.filters["score"] = lambda value: (
        f"{value:.3f}" if isinstance(value, float | int) else "-"
    )
    environment.globals |= {"picture": picture, "candidate_label": candidate_label, "names": answer}
    command = run.summary["command"]
    places = options.place_options(getattr(options, f"{command.title()}Options"))
    return environment.get_template(f"{command}.html").render(
        s=run.summary, data=run.figure_data, answer=answer.answer(run.summary), places=places
    )
