"""Reads a file with another project's reader, and prints what that made of it as JSON."""

import json
import sys

import jsonschema
import junitparser
import pycobertura


def load(path):
    with open(path, encoding="utf-8") as file:
        return json.load(file)


def cobertura(path):
    report = pycobertura.Cobertura(path)
    statuses = [status for name in report.files() for _, status in report.line_statuses(name)]
    return {
        "files": report.files(),
        "lines": [len(statuses) - statuses.count("miss"), report.total_statements()],
        "branch_rate": report.branch_rate(),
    }


def junit(path):
    suites = junitparser.JUnitXml.fromfile(path)
    declared = [suites.tests, suites.failures, suites.errors, suites.skipped]
    suites.update_statistics()
    assert declared == [suites.tests, suites.failures, suites.errors, suites.skipped], declared
    cases = (case for suite in suites for case in suite)
    return {case.name: "".join(type(it).__name__ for it in case.result) for case in cases}


def mistakes(schema, path):
    kind = jsonschema.validators.validator_for(schema)
    kind.check_schema(schema)
    return [f"{it.json_path}: {it.message[:300]}" for it in kind(schema).iter_errors(load(path))]


def sarif(path):
    return mistakes(load(f"{sys.prefix}/sarif.json"), path)


def own(path, schema_path, command):
    """The schema leaves room for later fields. Here it has none, so each field must be in it."""

    def close(part):
        has_fields = part.get("type") == "object" and "properties" in part
        return {**part, "additionalProperties": False} if has_fields else part

    with open(schema_path, encoding="utf-8") as file:
        schema = json.load(file, object_hook=close)
    choice = {"$ref": f"#/$defs/{command}"}
    assert choice in schema.pop("anyOf"), command
    return mistakes(schema | choice, path)


print(json.dumps(globals()[sys.argv[1]](*sys.argv[2:])))
