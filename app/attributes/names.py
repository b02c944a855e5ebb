"""Attributes that name a model."""

from app.attributes.definitions import Attribute, ModelEvidence
from app.evidence.counts import get_name
from app.evidence.support import get_most_common


def _resolve_brand(evidence: ModelEvidence) -> str | None:
    return evidence.get_fact_value("brand") or get_most_common(
        evidence.counts_with_model_name, lambda count: get_name(count).brand
    )


def _resolve_equivalent_model_keys(evidence: ModelEvidence) -> tuple[str, ...]:
    keys = {get_name(count).equivalent_model_key for count in evidence.counts}
    return tuple(sorted(filter(None, keys)))


MODEL = Attribute(
    name="model",
    type=str,
    label="Model",
    description="The model number, without the brand or a variant suffix.",
    resolve=lambda evidence: get_name(evidence.counts_with_model_name[0]).model,
    sort_name="model",
    is_compared=False,
)
BRAND = Attribute(
    name="brand",
    type=str | None,
    label="Brand",
    description="The brand that the model name or a source indicates.",
    resolve=_resolve_brand,
    sort_name="brand",
)
FAMILY = Attribute(
    name="family",
    type=str | None,
    label="Family",
    description="The model family in smartctl's drive database.",
    resolve=lambda evidence: evidence.get_most_common(lambda identity: identity.family),
    is_compared=False,
)
IS_GENERIC = Attribute(
    name="is_generic",
    type=bool,
    label="Generic name",
    description="Unrelated drives share this name.",
    resolve=lambda evidence: get_name(evidence.counts_with_model_name[0]).is_generic,
    is_listed=False,
)
EQUIVALENT_MODEL_KEYS = Attribute(
    name="equivalent_model_keys",
    type=tuple[str, ...],
    label="Equivalent models",
    description="The keys of other models in its dual names, such as `ST2000DL004 HD204UI`.",
    resolve=_resolve_equivalent_model_keys,
    is_listed=False,
)
