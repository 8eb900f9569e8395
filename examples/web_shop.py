"""A small web shop whose worker processes share one campaign, and some visitors to try it.

    python examples/web_shop.py launch.db

Each worker listens on a port of its own, on this machine only. The visitors send each request to
any of them, as a load balancer would. A real shop would take the customer from its login, and
check that the ticket is theirs.
"""

import argparse
import json
import multiprocessing
import random
from contextlib import closing, contextmanager
from http import HTTPStatus
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

from incentive_arena import Campaign, InputError

HOST = "127.0.0.1"
RATERS = {"tea": 120, "rye": 45, "oats": 60, "jam": 0, "figs": 1}


def answer(campaign, page, form):
    """The whole of the shop's business with the campaign."""
    match page:
        case "/visit":
            ticket = campaign.offer(form["shelf"], person=form["customer"])
            return {"ticket": ticket.id, "coupons": ticket.payments, "reason": ticket.reason}
        case "/buy":
            return {"discount": campaign.report(form["ticket"], arm=form["item"])}
        case "/leave":
            campaign.cancel(form["ticket"])
            return {}
        case "/rate":
            campaign.rate(form["ticket"], form["stars"])
            return {}
    raise InputError(f"there is no page {page}")


def serve(path, ports):
    """One worker. It opens the campaign for itself, since a campaign cannot cross a fork."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            try:
                form = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
                status, reply = HTTPStatus.OK, answer(campaign, self.path, form)
            except (InputError, KeyError, TypeError, ValueError) as error:
                status, reply = HTTPStatus.BAD_REQUEST, {"error": str(error)}
            self.send_response(status)
            self.send_header("Content-Type", "application/json")
            self.end_headers()
            self.wfile.write(json.dumps(reply).encode())

        def log_message(self, *_):
            pass

    with Campaign.open(path) as campaign, HTTPServer((HOST, 0), Handler) as server:
        ports.put(server.server_port)
        server.serve_forever()


@contextmanager
def open_shop(path, workers):
    """Starts the workers, and gives a function that sends a form to any one of them."""
    queue = multiprocessing.Queue()
    processes = [
        multiprocessing.Process(target=serve, args=(path, queue), daemon=True)
        for _ in range(workers)
    ]
    for process in processes:
        process.start()
    ports = [queue.get(timeout=300) for _ in processes]

    def post(page, **form):
        with closing(HTTPConnection(HOST, random.choice(ports))) as connection:
            connection.request("POST", page, json.dumps(form))
            response = connection.getresponse()
            reply = json.load(response)
        if response.status != HTTPStatus.OK:
            raise RuntimeError(reply["error"])
        return reply

    try:
        yield post
    finally:
        for process in processes:
            process.terminate()  # every call that has returned is on disk
            process.join()


def visit(post, rng):
    """One visitor, who may buy and may then rate. Returns the discount that they got."""
    shelf = rng.sample(list(RATERS), 3)
    offer = post("/visit", customer=f"u{rng.randrange(40)}", shelf=shelf)
    appeal = {item: rng.gauss() + offer["coupons"].get(item, 0) for item in shelf}
    item = max(shelf, key=appeal.get)
    if appeal[item] < 1.5:
        return 0  # they leave without a word, and their offer will expire
    discount = post("/buy", ticket=offer["ticket"], item=item)["discount"]
    if rng.random() < 0.5:
        post("/rate", ticket=offer["ticket"], stars=rng.randint(1, 5))
    return discount


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("path", type=Path, help="the campaign's file, which is made if need be")
    parser.add_argument("--workers", type=int, default=3)
    parser.add_argument("--visits", type=int, default=300)
    options = parser.parse_args()
    if not options.path.exists():
        Campaign.create(
            options.path,
            "launch-bonus:payment=0.87,ratings=8",
            arms=list(RATERS),
            public={"raters": RATERS},
            budget=30,
            expires=0.5,  # these visitors are quick; give real ones an hour
            per_person=2,
            unit=0.01,
            rewards=(1, 5),
            changes=["delay", "unrated"],
        ).close()

    with open_shop(options.path, options.workers) as post:
        rng = random.Random(0)
        discounts = sum(visit(post, rng) for _ in range(options.visits))
    with Campaign.open(options.path) as campaign:
        print(json.dumps({"discounts": round(discounts, 2), **campaign.summary()}, indent=2))


if __name__ == "__main__":
    main()
