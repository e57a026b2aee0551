"""The OMOP health-records schema of the reference folder, as Iceberg tables."""

import csv

from support.web import segment

_TYPES = {"integer": "int", "bigint": "long", "float": "float", "date": "date", "datetime": "timestamp"}


def omop_file(reference):
    return reference / "omop-cdm-5.4-fields.csv"


def omop_schemas(reference):
    """A dict from each table's name to its Iceberg schema, as JSON. Names are exactly as the file spells them."""
    schemas = {}
    with open(omop_file(reference), encoding="utf-8", errors="replace", newline="") as file:
        for row in csv.DictReader(file):
            fields = schemas.setdefault(row["cdmTableName"], {"type": "struct", "fields": []})["fields"]
            kind = row["cdmDatatype"].lower()
            fields.append(
                {
                    "id": len(fields) + 1,
                    "name": row["cdmFieldName"],
                    "type": "string" if kind.startswith("varchar") else _TYPES[kind],
                    "required": row["isRequired"] == "Yes",
                }
            )
    return schemas


def create_omop_tables(api, reference, namespace="omop"):
    """Makes the namespace and its tables over plain HTTP. Returns omop_schemas()."""
    api.create_namespace(namespace)
    schemas = omop_schemas(reference)
    for name, schema in schemas.items():
        api.post(api.iceberg(f"/namespaces/{segment(namespace)}/tables"), {"name": name, "schema": schema}).ok()
    return schemas


def create_omop_tables_with_pyiceberg(catalog, reference, namespace="omop"):
    """The same through a pyiceberg_catalog(). Returns a dict from name to PyIceberg table."""
    from pyiceberg.schema import Schema

    catalog.create_namespace(namespace)
    return {
        name: catalog.create_table((namespace, name), Schema.model_validate(schema))
        for name, schema in omop_schemas(reference).items()
    }


def pyiceberg_catalog(api, **properties):
    """PyIceberg's client for the catalog and principal of `api`. Reads none of the user's PyIceberg settings."""
    from pyiceberg.catalog.rest import RestCatalog

    return RestCatalog(
        api.catalog,
        uri=f"{api.url}/api/catalog",
        warehouse=api.catalog,
        credential=f"{api.client_id}:{api.secret}",
        **{"oauth2-server-uri": f"{api.url}/api/catalog/v1/oauth/tokens", **properties},
    )
