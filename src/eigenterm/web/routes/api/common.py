"""What the API's subjects share."""

from typing import Annotated

from fastapi import APIRouter, Depends
from fastapi.security import HTTPBearer
from pydantic import BaseModel, ConfigDict, Field

from eigenterm.terms.method import LONGEST_PHRASE
from eigenterm.web.limits import TEXT_CHARACTERS

Name = Annotated[str, Field(max_length=200)]
Phrase = Annotated[str, Field(max_length=LONGEST_PHRASE)]
RowId = Annotated[int, Field(ge=0, lt=2**63)]
Passage = Annotated[str, Field(max_length=TEXT_CHARACTERS)]


class Failure(BaseModel):
    detail: str


class Body(BaseModel):
    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)

    experiment: Name | None = Field(None, description="By default `default`, or the only one built.")


def api_router() -> APIRouter:
    # The guard checks the token; this only puts it in the OpenAPI document.
    token = HTTPBearer(auto_error=False, description="Only if the server was started with a token.")
    return APIRouter(prefix="/api", dependencies=[Depends(token)], responses={"4XX": {"model": Failure}})
