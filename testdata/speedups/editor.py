"""The work on which CPython is trained: reading, comparing and printing its own library."""

import ast
import difflib
import io
import json
import pprint
import sys
import textwrap
import tokenize
from collections import Counter


def edit(module):
    with open(module.__file__) as file:
        text = file.read()
    words = Counter(token.string for token in tokenize.generate_tokens(io.StringIO(text).readline))
    tidied = ast.unparse(ast.parse(text))
    changes = list(difflib.unified_diff(text.splitlines(), tidied.splitlines()))
    index = json.loads(json.dumps({word: [count, word.upper()] for word, count in words.items()}))
    return len(changes) + len(pprint.pformat(index)) + len(textwrap.fill(text))


print(sum(edit(module) for module in (ast, difflib, pprint, tokenize) * int(sys.argv[1])))
