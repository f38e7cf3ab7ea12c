"""The work on which CPython is timed: settings, addresses, pages and command lines."""

import argparse
import configparser
import copy
import html.parser
import ipaddress
import shlex
import string
import sys
import urllib.parse

ROW = string.Template('<tr id="$name"><td><a href="$link">$name</a></td><td>$network</td></tr>')


class Links(html.parser.HTMLParser):
    found = 0

    def handle_starttag(self, tag, attributes):
        for name, value in attributes:
            if name == "href":
                self.found += len(urllib.parse.parse_qs(urllib.parse.urlsplit(value).query))


def shift(number):
    settings = configparser.ConfigParser()
    section = "[host{0}]\nnetwork = 10.{1}.{0}.0/28\nstart = run --port {0} 'to %(network)s'\n"
    settings.read_string("".join(section.format(host, number % 250) for host in range(40)))
    hosts = {name: dict(settings[name]) for name in settings.sections()}
    parser = argparse.ArgumentParser()
    parser.add_argument("--port", type=int)
    parser.add_argument("words", nargs="*")
    links = Links()
    for name, host in sorted(copy.deepcopy(hosts).items()):
        options = parser.parse_intermixed_args(shlex.split(host["start"]))
        last = max(ipaddress.ip_network(host["network"]).hosts())
        query = urllib.parse.urlencode({"port": options.port, "last": last, "why": options.words})
        links.feed(ROW.substitute(host, name=name, link=html.escape(f"/status?{query}")))
    return links.found


print(sum(shift(number) for number in range(int(sys.argv[1]))))
