"""Seeded model texts, damaged, made up or monstrous. Each must be solved or refused, in bounded time and memory.

    python tests/equations/fuzzing.py [--cases N] [--first SEED] [--monsters SIZE] [--show SEED]

Prints each failure, and exits with 1 if there is one. The caps need a POSIX system.
"""

import argparse
import contextlib
import random
import re
import resource
import signal
import sys
import tempfile
import time
import traceback
import warnings
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
SECONDS, BYTES = 10, 3 * 2**30  # of CPU for one text, and of address space for them all

MODELS = [
    (ROOT / "resources/models" / f"{name}.mod").read_text()
    for name in ("nk3", "rbc", "haavelmo", "klein", "trade")
]
MODELS.append("""\
@#define sectors = ["a", "b"]
@#define weight(k) = 1/k
var y
@#for s in sectors
  x_@{s}
@#endfor
; varexo e u; parameters rho;
if 1 > 0, rho = @{weight(2)}; else rho = 2; end
@#include "part.mod"
model;
  # half = rho/2;
  [name='sum'] y = half*y(+1) + diff(x_a) + EXPECTATION(-1)(x_b) + steady_state(x_a);
@#for s in sectors when s != "c"
  x_@{s} = rho*x_@{s}(-2) + e + u(-1);
@#endfor
end;
initval; y = 0; end; histval; x_a(0) = 1; end;
shocks; var e = 1; var u; stderr 2; corr e, u = 0.2; end;
stoch_simul(hp_filter=1600) y;
""")
MODELS.append("y = y(+1) - (r - p(+1))/s + e_d\np = 0.9*p(+1) + k*y\nr = 1.5*p + e_r\ns = 2; k = 0.1")
INCLUDES = {"part.mod": "set_param_value('rho', 0.4);\n", "self.mod": '@#include "self.mod"\n' * 2}

NUMBERS = [
    "0",
    "1",
    "-1",
    "0.5",
    "2",
    "1e-8",
    "1e12",
    "1e308",
    "1e-320",
    "inf",
    "nan",
    "1/0",
    "0.9999999",
    "30",
]
NAMES = ["y", "x", "z", "e", "u", "a", "b", "pi"]
FUNCTIONS = ["exp", "log", "sqrt", "abs", "sign", "normcdf", "norminv", "tan", "diff", "steady_state", "max"]
WORDS = [
    *"();=#@'\"[]{},$%^-+*/:.\\\n\0é²٣",
    *(
        "end;",
        "/*",
        "*/",
        "...",
        "@{",
        "@#endif\n",
        "@#endfor\n",
        "(-1)",
        "(+1)",
        "var",
        "varexo",
        "parameters",
    ),
    *(
        "model;",
        "shocks;",
        "stderr",
        "corr",
        "steady(nocheck);",
        "[static]",
        "[dynamic]",
        "verbatim;",
        "else",
    ),
    *("if a", "load x", "estimation;", "endval;", "predetermined_variables", "estimated_params;", "_pdf"),
    *('\n@#include "self.mod"\n', '\n@#include "."\n', '\n@#include "\0"\n', "observation_trends;", "varobs"),
]
_TOKEN = re.compile(r"\d+\.?\d*|\w+|\s+|.", re.S)


def mutated(draw):
    tokens = _TOKEN.findall(re.sub(r"//.*", "", draw.choice(MODELS)))
    for _ in range(draw.choice([1, 1, 2, 4])):
        at, other = draw.randrange(len(tokens)), draw.randrange(len(tokens))
        match draw.randrange(7):
            case 0:
                del tokens[at : at + min(draw.choice([1, 2, 12]), len(tokens) // 2)]
            case 1:
                tokens.insert(at, f" {draw.choice(WORDS)} ")
            case 2:
                tokens[at:at] = tokens[other : other + draw.choice([1, 4, 20])]
            case 3:
                tokens[at] = draw.choice(WORDS)
            case kind:  # like for like, which keeps the syntax
                test = str.isidentifier if kind == 4 else lambda token: token[0].isdigit()
                alike = [i for i, token in enumerate(tokens) if test(token)] or [at]
                tokens[draw.choice(alike)] = tokens[draw.choice(alike)] if kind == 4 else draw.choice(NUMBERS)
    return "".join(tokens)


def expression(draw, names, depth=3):
    kind = draw.randrange(9 if depth else 4)
    if kind < 4:
        name = draw.choice(names)
        return [draw.choice(NUMBERS[:8]), name, name, f"{name}({draw.choice([-3, -1, -1, 1, 2])})"][kind]
    a, b = (expression(draw, names, depth - 1) for _ in range(2))
    if kind == 4:
        return f"{(function := draw.choice(FUNCTIONS))}({a}{f', {b}' * (function == 'max')})"
    if kind == 5:
        return draw.choice([f"EXPECTATION(-1)({a})", f"-({a})", f"0.3*({a})"])
    return f"({a}) {draw.choice([*'++--**/^<', '==', '&&'])} ({b})"


def macro(draw, depth=3):
    if not depth or draw.random() < 0.25:
        return draw.choice([*NUMBERS[:8], '"ab"', '""', "true", "[]", "[1, 2]", "(1, 2)", "v", "1:3"])
    a, b = (macro(draw, depth - 1) for _ in range(2))
    function = draw.choice(["length", "sum", "min", "round", "floor", "log", "isempty", "f", "defined"])
    operator = draw.choice([*"+-*/^<:", "==", "in", "&&"])
    forms = [f"({a}) {operator} ({b})"] * 3 + [f"{function}({a})", f"mod({a}, {b})", f"({a})[{b}]", f"!({a})"]
    return draw.choice([*forms, f"[{a}, {b}]", f"[{a} for v in {b}]"])


def invented(draw):
    variables = NAMES[: draw.randint(1, 3)]
    names = [*variables, "e", "u", "a", "b"]
    equations = "".join(
        f"{name} = {draw.choice(['0.5*', 'a*', ''])}{name}(-1) + {expression(draw, names, draw.randint(0, 3))};\n"
        for name in variables
    )
    values = f"a = {draw.choice(NUMBERS)}; b = {draw.choice(['a/2', '0.5', 'log(a)'])};\n"
    if draw.random() < 0.25:
        return equations + values
    name, number = lambda: draw.choice(names), lambda: draw.choice(NUMBERS)
    extras = [
        f"shocks; var e = {number()}; var u; stderr {number()}; corr e, u = {number()}; end;",
        f"shocks; var e = 1; var {name()} = {number()}; end;",
        f"initval; {name()} = {number()}; end;",
        f"histval; y(0) = {expression(draw, names, 1)}; end;",
        f"steady_state_model; {name()} = {expression(draw, names, 1)}; end; steady(nocheck);",
        f"predetermined_variables {name()};",
        f"estimated_params; {name()}, {draw.choice(['beta', 'gamma'])}_pdf, {number()}, {number()}; end;",
        f"stoch_simul(hp_filter={number()}) {name()};",
        f"\n@#define v = 2\n@#define f(v) = {macro(draw, 1)}\n@#define v = {macro(draw)}\nb = @{{v}};",
        f"\n@#define v = 2\n@#for v in {macro(draw, 2)}\n@#if {macro(draw, 2)}\na = 0.1;\n@#endif\n@#endfor\n",
    ]
    head = f"var {' '.join(variables)}; varexo e u; parameters a b;\n{values}model;\n{equations}end;\n"
    return head + "\n".join(draw.sample(extras, draw.randint(0, 2)))


def text_of(seed):
    draw = random.Random(seed)
    return draw.choice([mutated, invented])(draw)


def monsters(size):
    """By name, texts of about `size` characters, or that expand to as many, each built to be slow to read."""

    def many(piece, separator=""):
        return separator.join(piece.replace("?", str(i)).replace("¿", str(i + 1)) for i in range(size // 12))

    def model(equation="y = e;", before="", after=""):
        return f"var y; varexo e; parameters a; a = 0.5;\n{before}\nmodel;\n{equation}\nend;\n{after}"

    def loop(body, count=size // 12):
        return f"\n@#for i in 1:{count}\n{body}\n@#endfor\n"

    found = {f"repeated {piece!r}": piece * (size // len(piece)) for piece in _REPEATED}
    found |= {f"{piece!r} after a model": model(after=piece * (size // len(piece))) for piece in _REPEATED}
    found |= {
        f"{piece!r} in a model": model("y = e" + piece * (size // len(piece)) + "*1;") for piece in _REPEATED
    }
    return found | {
        "nested loops": "@#for i in 1:1000\n" * 9 + "@#endfor\n" * 9,
        "doubling text": '@#define t = "ab"' + loop("@#define t = t + t"),
        "doubling lists": "@#define t = [1]" + loop("@#define t = [t, t] + t"),
        "endless function": "@#define f(x) = f(x) + f(x)\n@{f(1)}",
        "doubling function": "@#define f(x) = x < 1 || (f(x - 1) && f(x - 1))\n@{f(28)}",
        "functions among many names": many("@#define n? = 1\n") + "@#define f(x) = x" + loop("@{f(1)}"),
        "includes itself": '@#include "self.mod"',
        "many include paths": loop('@#includepath "nowhere"') + '@#includepath "."' + loop('@#include "part.mod"'),
        "long line in a loop": loop("@#if 0\n@#elseif " + "0 + " * 2000 + "0\n@#endif"),
        "idle lines in a loop": loop("@#echo\n" * (size // 12)),
        "many variables": f"var {many('y? ')}; varexo e; model;{loop('y@{i-1} = e;')}end;",
        "many bare equations": many("y? = y¿ + e\n"),
        "many parameters": model(before=f"parameters {many('p? ')};" + loop("p@{i-1} = a;")),
        "many starting values": model(before=f"var {many('x? ')};", after=f"initval; {many('y = ?;')} end;"),
        "many shocks": model(before=f"varexo {many('u? ')};"),
        "many correlations": model(
            before=f"varexo {' '.join(f'u{i}' for i in range(size // 4000 + 2))};",
            after=f"shocks;{loop('corr u0, u1 = 0;')}end;",
        ),
        "many estimated": model(after=f"parameters {many('p? ')}; estimated_params; {many('p?, 1;')} end;"),
        "values written backwards": "y = p0*e\n" + many("p? = p¿\n") + f"p{size // 12} = 1",
        "many values shown": model(after=many("v? = 1; a\n")),
        "many unknown names": model(after=many("v? = w?;")),
        "many unused locals": model(many("# h? = w?;") + "y = e;"),
        "many steady commands": model(after=f"steady_state_model; {many('y = ?;')} end;" + many("steady;")),
        "chained locals": model("# h0 = e;" + many("# h¿ = h? + h?(-1);") + "y = h25;"),
        "differences of differences": model("y = " + "diff(" * 70 + "e" + ")" * 70 + ";"),
        "expectations of differences": model("y = " + "EXPECTATION(-1)(diff(" * 30 + "y" + "))" * 30 + ";"),
        "one long local in every equation": f"var {' '.join(f'y{i}' for i in range(2000))}; model; # h0 = y0;"
        + many("# h¿ = sin(h?);") + loop(f"y@{{i-1}} = @{{i}}*h{size // 12};", 2000) + "end;",
        "long lags": f"var {' '.join(f'y{i}' for i in range(20))}; model;{loop('y@{i-1} = y0(-400);', 20)}end;"
        .replace("y0(-400)", "y@{i-1}(-400)"),
    }  # fmt: skip


_REPEATED = [
    *("a", " ", "\n", "(", "[", "'", "$", "1", ";", "-", "#", "@{", "/*", "+a", "a ", "\n+", "[a]", "a=1;"),
    *("if a\n", "model(", "a_{", "...\n", "\n@#if 1", "@#for a in ", "\n@#define a\\\\", "+e(-1)", "end "),
]


class TooSlow(BaseException):
    pass


def _interrupt(*_):
    raise TooSlow


def outcome(text, folder):
    """Whether the text is solved, with every table that `wold solve` writes; raises anything but InputError."""
    from wold.core.errors import InputError
    from wold.core.numerics.parallel import Workers
    from wold.core.study.kinds.equations import Equations
    from wold.core.study.running import prepare
    from wold.core.study.writing import result_files

    with contextlib.suppress(InputError):
        files, _ = result_files(prepare(Equations(text=text), {}, 1, folder).run(Workers()))
        for name in {"responses.csv", "steady_state.csv"} & set(files):
            column = 3 if name == "responses.csv" else 1
            values = [line.split(",")[column] for line in files[name].splitlines()[1:]]
            assert not {"", "inf", "-inf"} & set(values), f"{name} holds what is not a number"
        return True
    return False


def failures(texts):
    """How many of the (name, text) pairs are solved, and a report on each that is neither solved nor refused."""
    solved, reports = 0, []
    signal.signal(signal.SIGPROF, _interrupt)
    with tempfile.TemporaryDirectory() as folder:
        for name, text in INCLUDES.items():
            (Path(folder) / name).write_text(text)
        assert all(outcome(text, Path(folder)) for text in MODELS[-2:])  # which may have to compile
        resource.setrlimit(resource.RLIMIT_AS, (BYTES, BYTES))
        for name, text in texts:
            started = time.process_time()
            try:
                signal.setitimer(signal.ITIMER_PROF, SECONDS)
                solved += outcome(text, Path(folder))
                signal.setitimer(signal.ITIMER_PROF, 0)
            except (Exception, TooSlow) as error:
                signal.setitimer(signal.ITIMER_PROF, 0)
                frames = [
                    f for f in traceback.extract_tb(error.__traceback__) if "core" in Path(f.filename).parts
                ]
                place = " < ".join(f"{Path(f.filename).name}:{f.lineno}" for f in frames[:-4:-1])
                reports.append(
                    f"{name}: {error!r:.120} at {place}, after {time.process_time() - started:.1f} s"
                )
                print(reports[-1], flush=True)
    return solved, reports


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("--cases", type=int, default=5000)
    parser.add_argument("--first", type=int, default=0)
    parser.add_argument("--monsters", type=int, default=0, help="their size, in characters")
    parser.add_argument("--show", type=int, help="print the text of this seed")
    given = parser.parse_args()
    if given.show is not None:
        sys.exit(print(text_of(given.show)))
    sys.path.insert(0, str(ROOT))
    import main

    main.mount_package()
    warnings.simplefilter("error", RuntimeWarning)
    cases = [(seed, text_of(seed)) for seed in range(given.first, given.first + given.cases)]
    solved, reports = failures([*cases, *(monsters(given.monsters).items() if given.monsters else ())])
    print(f"{solved} solved, {len(reports)} failed")
    sys.exit(bool(reports))
