"""Files of recorded samples, and text that would like to be more than text."""

import gzip
import json

HALL = "A hall has 23 rows of 47 seats, and 4 are broken. How many can be used?"
SOUND = {"answer": "1077", "text": "It has 23 * 47 = 1081 seats.\nSo 1081 - 4 = 1077 can be used."}
SLIP = {"answer": "1067", "text": "It has 23 * 47 = 1071 seats.\nSo 1071 - 4 = 1067 can be used."}
MARKUP = (
    "</script><script>window.ran = 1</script> \"'><img src=x onerror='window.ran = 1'> "
    "</style></title></svg></template><!-- <b>bold</b> {{ 7 * 7 }} {% raw %} ${window.ran = 1} &lt;"
)


def recorded(folder, *rows, name="samples.jsonl"):
    lines = "".join(json.dumps(row) + "\n" for row in rows).encode()
    (folder / name).write_bytes(gzip.compress(lines) if name.endswith(".gz") else lines)
    return folder / name


def row(*samples, gold="4", **columns):
    return {"gold": gold, "samples": list(samples), **columns}


def measured(comparison):
    """Each method's values on the first file, by name."""
    return {
        method.name: {name: getattr(one, "value", one) for name, one in method}
        for method in comparison.results.files[0].methods
    }
