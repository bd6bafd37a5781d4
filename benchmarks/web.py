"""The calculator under load: python -m benchmarks.web [PART]..."""

import http.client
import json
import time
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import urlsplit

import numpy as np
import psutil

from benchmarks.common import real, run_parts
from benchmarks.grades import simulate
from collegium import grades
from tests.grades.common import EIGHT
from tests.web.common import serving

OPTIONS = {"scheme": "oxford-ppe", "correlation": 0.2}


def ppe_site():
    flags = (f"--{name}={value}" for name, value in OPTIONS.items())
    return serving("--public", "--papers", real("grades/ppe_papers.csv"), *flags)


def asker(site):
    connection = http.client.HTTPConnection(urlsplit(site.url).netloc, timeout=300)

    def ask(route, question):
        connection.request("POST", f"/api/{route}", json.dumps(question).encode())
        response = connection.getresponse()
        assert response.status == 200, response.status
        return json.load(response)

    return ask


def slider():
    rng, positions = np.random.default_rng(0), range(1, 100)
    with ppe_site() as site:
        ask, server = asker(site), psutil.Process(site.process.pid)
        for marks in ({}, {EIGHT[0]: 71, EIGHT[1]: 64}):
            question = {"take": EIGHT, "marks": marks}
            cpu = waited = simulating = 0.0
            for _ in range(5):
                before, start = sum(server.cpu_times()[:2]), time.perf_counter()
                for percentile in positions:
                    ask("chances", question | {"percentile": percentile})
                waited += time.perf_counter() - start
                cpu += sum(server.cpu_times()[:2]) - before
                start = time.process_time()
                for _ in positions:
                    simulate(np.full(8, 65.0), np.full(8, 6.0), 0.5, rng)
                simulating += time.process_time() - start
            cpu, waited, simulating = np.array([cpu, waited, simulating]) * 200 / len(positions)
            print(
                f"{len(marks)} marks: {cpu:.1f} ms of server CPU, answered in {waited:.1f} ms; "
                f"50,000 sittings {simulating:.1f} ms: {simulating / cpu:.1f}x"
            )
        for route in ("detail", "advice"):
            start = time.perf_counter()
            ask(route, {"take": EIGHT, "percentile": 60})
            print(f"{route}: {time.perf_counter() - start:.2f} s")


def crowd():
    """Each student has their own papers and marks, drags the slider, and asks for the rest."""
    papers = grades.read_papers(real("grades/ppe_papers.csv"))

    def student(seed):
        rng, ask, seen = np.random.default_rng(seed), asker(site), []
        take = rng.choice(papers.names, 8, replace=False).tolist()
        marks = {name: int(rng.integers(52, 78)) for name in take[: seed % 4]}
        for percentile in rng.integers(1, 100, 20).tolist():
            question = {"take": take, "marks": marks, "percentile": percentile}
            start = time.perf_counter()
            seen.append((question, ask("chances", question), time.perf_counter() - start))
        return seen, ask("detail", question), ask("advice", question)

    def forecast(question):
        mine = {"take": question["take"], "percentile": question["percentile"]}
        return grades.forecast(papers, mark=question["marks"], **mine, **OPTIONS)

    with ppe_site() as site, ThreadPoolExecutor(100) as pool:
        start = time.perf_counter()
        students = list(pool.map(student, range(100)))
        seconds = time.perf_counter() - start
        megabytes = psutil.Process(site.process.pid).memory_info().rss / 1e6
    moves = [one for seen, _, _ in students for one in seen]
    right = sum(answer["classes"] == forecast(question).classes for question, answer, _ in moves)
    rest = 0
    for seen, detail, advice in students:
        own = forecast(seen[-1][0])
        swaps = own.swaps[["drop", "take"]].to_numpy().tolist()
        curve = dict(detail["curve"]["classes"])
        rest += advice["swap_papers"] == swaps and curve == own.curve.to_dict("list")
    median, slow = np.quantile([wait for _, _, wait in moves], [0.5, 0.95])
    print(
        f"{right} of {len(moves)} slider answers right, and {rest} of 100 curves and swaps; slider "
        f"waits {median:.2f} s (95%: {slow:.2f} s); all done in {seconds:.0f} s, {megabytes:.0f} MB"
    )


if __name__ == "__main__":
    run_parts(slider, crowd)
