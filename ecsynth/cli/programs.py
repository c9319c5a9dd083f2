"""`enumerate` and `score`, which need a library and no tasks."""

from __future__ import annotations

import math
from time import monotonic

import click

import ecsynth
from ecsynth.cli import options
from ecsynth.cli.output import diverted, print_json, print_text
from ecsynth.errors import EcsynthError

DEFAULT_NATS = 10.0


def _load(source: str, library: str | None) -> tuple[ecsynth.Domain, ecsynth.Library]:
    with diverted():
        domain = ecsynth.load_domain(source)
    return domain, domain.library if library is None else ecsynth.read_library(library, domain)


@click.command("enumerate")
@options.domain_argument
@click.option("--type", "request", required=True, metavar="T", help="As in 'list(int) -> int'.")
@click.option(
    "--nats",
    type=float,
    metavar="N",
    help=f"Only programs that cost less. Default: {DEFAULT_NATS:g}, if nothing else is a bound.",
)
@click.option("--depth", type=click.IntRange(1, 100), metavar="D", help="A leaf has depth 1.")
@options.library_option
@click.option("--no-pruning", is_flag=True, help="Slower, and gives the same programs.")
@click.option("--count", is_flag=True, help="Print only how many there are.")
@options.time_option("none")
@options.json_option
def enumerate_(
    domain: str,
    request: str,
    nats: float | None,
    depth: int | None,
    library: str | None,
    no_pruning: bool,
    count: bool,
    time: float | None,
    as_json: bool,
) -> None:
    """List the programs of a type with their log priors."""
    deadline = monotonic() + (time or math.inf)
    from ecsynth.model.analysis import inhabited
    from ecsynth.model.enumeration import DEFAULT_DEPTH

    if nats is None:
        nats = math.inf if depth or time else DEFAULT_NATS
    if not nats >= 0:
        raise EcsynthError(f"--nats is a cost, minus the log prior, and cannot be {nats}")
    (_, model), t = _load(domain, library), ecsynth.parse_type(request)
    if not inhabited(model, t):
        click.echo(f"No program of this type: {t}", err=True)
    total, reached, complete, kept = 0, 0.0, True, []

    def out_of_time() -> bool:
        nonlocal complete
        complete = monotonic() < deadline
        return not complete

    for program, log_prior in ecsynth.enumerate_programs(
        model, t, nats=nats, depth=depth or DEFAULT_DEPTH, pruning=not no_pruning, until=out_of_time
    ):
        total, reached = total + 1, -log_prior
        if as_json and not count:
            kept.append({"program": str(program), "log_prior": log_prior})
        elif not count:
            print_text(f"{log_prior:.9f}\t{program}")
    if not complete:
        click.echo(f"The time ran out at {reached:.2f} nats.", err=True)
    if as_json:
        print_json({"count": total, "complete": complete} | ({} if count else {"programs": kept}))
    elif count:
        print_text(str(total))


@click.command()
@options.domain_argument
@click.argument("program")
@click.option("--type", "request", metavar="T", help="The request. Default: the principal type.")
@options.library_option
@options.json_option
def score(
    domain: str, program: str, request: str | None, library: str | None, as_json: bool
) -> None:
    """Give a program's principal type and log prior.

    PROGRAM is as in '(lambda (x) (+ x 1))' or '(lambda (+ $0 1))', and may name the inventions of
    --library.
    """
    from ecsynth.language.reduction import eta_long

    loaded, model = _load(domain, library)
    term = loaded.parse(program, model)
    principal = ecsynth.infer_type(term)
    wanted = principal if request is None else ecsynth.parse_type(request)
    log_prior = model.log_prior(eta_long(term, wanted), wanted)
    if log_prior == -math.inf:
        click.echo("The library cannot generate this program.", err=True)
    fields = {
        "type": str(principal),
        "log_prior": log_prior,
        "readable": model.show(term),
    }
    if as_json:
        print_json(fields)
    else:
        print_text("\n".join(f"{name}: {value}" for name, value in fields.items()))
