"""Count the hits and false alarms of `unoarena similarity`: docs/reference/similarity.md's figures.

python benchmarks/similarity.py --seats 2
"""

import ast
import builtins
import itertools
import re
import tempfile
import time
import tomllib
from pathlib import Path
from typing import Any

import click

from unoarena import Client
from unoarena._core import starters
from unoarena._core.programs.languages import PYTHON
from unoarena.records import Similarity
from unoarena_benchmarks.arena import await_trial
from unoarena_server.launcher.local_arena import LocalArena

Corpus = dict[str, dict[str, Any]]

# In each starter: its rule of thumb, and a line before which a function can go.
_PLACES = {
    "c": ("card.color == NO_COLOR ? 0 : held(view, card.color)", "/* Return an index into view->p"),
    "cpp": ("card.is_wild() ? 0 : held(view, card.color)", "// Return one of view.playable"),
    "go": ("held(view, card.Color())", "// play returns"),
    "java": ("card.isWild() ? 0 : held(view, card.color())", "    static int held"),
    "javascript": ("card.isWild ? 0 : held(view, card.color)", "/** Returns one of view.playable"),
    "rust": ("if card.is_wild() { 0 } else { held(view, card.color()) }", "fn choose_color"),
}


def load_corpus() -> Corpus:
    corpus = tomllib.loads(Path(__file__).with_name("similarity_corpus.toml").read_text("utf-8"))
    originals = [(name, bot) for name, bot in corpus.items() if "rename" in bot]
    corpus |= {f"{name}-renamed": bot | {"of": name, "disguised": True} for name, bot in originals}
    return corpus | {"chain-identical": corpus["chain"] | {"of": "chain"}}


def files_of(bot: dict[str, Any]) -> dict[str, str]:
    language = bot.get("language", PYTHON)
    files = starters.files(language, "Mine")
    if language == PYTHON:
        if "code" not in bot:
            return files
        source = f"from unoarena import Bot\n{bot['code']}"
        return {"bot.py": disguise(source) if bot.get("disguised") else source}
    name, source = next(iter(files.items()))
    rule, line = _PLACES[language]
    source = source.replace(rule, bot.get("score", rule), 1)
    source = source.replace(line, bot.get("code", "") + line, 1)
    if bot.get("disguised"):
        for number, word in enumerate(bot["rename"]):
            source = re.sub(rf"\b{word}\b", f"thing{number}", source)
        source = re.sub(r"(?m)(?<=[;{])$", " // All my own work.\n", source)
    return files | {name: source}


def disguise(source: str) -> str:
    """Rename all that the author named, add docstrings, reverse the methods and reformat."""
    tree = ast.parse(source)
    defined = [x for x in ast.walk(tree) if isinstance(x, ast.FunctionDef | ast.ClassDef)]
    names = {x.name for x in defined} | {x.arg for x in ast.walk(tree) if isinstance(x, ast.arg)}
    names |= {x.id for x in ast.walk(tree) if isinstance(x, ast.Name) and type(x.ctx) is ast.Store}
    for each in defined:
        if isinstance(each, ast.ClassDef):
            each.body.reverse()
        each.body.insert(0, ast.Expr(ast.Constant("All my own work.")))
    source = ast.unparse(tree)
    for number, name in enumerate(sorted(names - {"self", "play", "observe", *dir(builtins)})):
        if not name.startswith("__"):
            source = re.sub(rf"(?:(?<=self\.)|(?<![.\w'])){name}\b", f"thing{number}", source)
    return source


def submit(arena: LocalArena, corpus: Corpus) -> list[str]:
    versions = []
    for name, bot in corpus.items():
        folder = arena.data_dir / "corpus" / name
        folder.mkdir(parents=True)
        for file, text in files_of(bot).items():
            (folder / file).write_text(text, encoding="utf-8")
        with Client(arena.endpoints["server"], arena.enrol(name).token) as author:
            versions.append(author.submit(folder, "bot").version.name)
    return [await_trial(arena.client, each) for each in versions]


def score(corpus: Corpus, report: Similarity) -> None:
    def owners(*versions: str) -> frozenset[str]:
        return frozenset(each.partition("/")[0] for each in versions)

    found = {
        "identical": {owners(*each.versions) for each in report.identical},
        "code": {owners(x.first, x.second) for x in report.pairs if x.alike_in_code},
        "play": {owners(x.first, x.second) for x in report.pairs if x.alike_in_play},
    }
    house = {each.version.partition("/")[0]: each.house_bot for each in report.like_house_bots}
    family = {name: bot.get("of") or bot.get("house") or name for name, bot in corpus.items()}
    for name, bot in corpus.items():
        if "of" in bot:
            ways = [way for way in found if frozenset((name, bot["of"])) in found[way]]
            print(f"{name}: {' and '.join(ways) or 'MISSED'}")
        elif "house" in bot or name in house:
            print(f"{name}: built on {bot.get('house', 'NONE')}, plays like {house.get(name)}")
    apart = [{a, b} for a, b in itertools.combinations(corpus, 2) if family[a] != family[b]]
    for way, pairs in found.items():
        wrong = [sorted(pair) for pair in apart if pair in pairs]
        print(f"False alarms, {way}: {len(wrong)} of {len(apart):,} pairs {wrong or ''}")
    for remark in report.remarks:
        print(f"{remark.version}: {remark.text}")


@click.command(help=__doc__)
@click.option("--seats", "tables", type=click.IntRange(2, 10), multiple=True, default=[2, 4])
def main(tables: tuple[int, ...]) -> None:
    corpus = load_corpus()
    with tempfile.TemporaryDirectory() as folder, LocalArena(Path(folder)) as arena:
        entrants = submit(arena, corpus)
        for seats in tables:
            file = Path(folder, "corpus.toml")
            file.write_text(
                f'name = "corpus-{seats}"\nvariants = ["wilderness", "zelda", "mario-kart"]\n'
                f'entrants = {entrants}\nformat = "swiss"\nlegs = 1\n'
                f"seats = {seats}\ngames = {seats}\n"
            )
            name = arena.client.wait_for_tournament(arena.client.create_tournament(file).name).name
            began = time.monotonic()
            report = arena.client.similarity(name)
            print(f"\n{seats} seats: {report.uploads} uploads in {time.monotonic() - began:.0f} s")
            score(corpus, report)


if __name__ == "__main__":
    main()
