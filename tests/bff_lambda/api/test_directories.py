"""Customers in one of the team's directories, and staff in another."""

from types import SimpleNamespace

import httpx
import pytest
from pydantic import ValidationError

from bff_lambda.api.auth import Verifier
from crew_cli.doctor import directories
from local_cloud.loopback import Response, Server
from local_cloud.user_pool import PoolUser, UserPool
from support_crew.errors import ForbiddenError, UnauthorizedError, UnavailableError
from support_crew.settings.auth import Auth


@pytest.fixture(scope="module")
def pools(shared_run):
    def answer(request):
        pool = next((pool for pool in made if pool.id in request.path), None)
        if pool is None:
            return Response.text(200 if "page" in request.path else 503, "No.")
        discovered = {"issuer": pool.issuer, "jwks_uri": pool.jwks_url}
        return Response.json(200, pool.jwks if request.path.endswith("jwks.json") else discovered)

    with Server() as server:
        made = [UserPool(shared_run.session, name, server.url, server.url) for name in ("shop", "office")]
        server.serve(answer)
        yield made


def settings(pool, **more):
    return {"issuer": pool.issuer, "clients": [pool.console_client], "console_client": pool.console_client} | more


def user(pools, pool, *groups, sub="42"):
    shop, office = pools
    staff = settings(office, staff_claim="cognito:groups", staff_value="support", lead_value="heads")
    auth = Auth(external=settings(shop, staff_claim="cognito:groups"), staff=staff)
    verifier = Verifier(SimpleNamespace(issuer="https://own.example", jwks_url=None), auth, None)
    return verifier.user(pool.access_token(PoolUser("name", sub, groups, {})))


def test_each_directory_gives_its_own_roles_and_one_id_in_both_is_two_people(pools):
    shop, office = pools
    users = [
        user(pools, shop, "lead", "heads", "support"),
        user(pools, office, "support"),
        user(pools, office, "heads"),
    ]
    assert [(each.staff, each.lead) for each in users] == [(False, False), (True, False), (True, True)]
    assert users[0].id == "42" != users[1].id
    with pytest.raises(UnauthorizedError, match="cannot start with"):
        user(pools, shop, sub=users[1].id)
    with pytest.raises(ForbiddenError, match="lacks support"):
        user(pools, office, "sales")


@pytest.mark.parametrize("named", [True, False], ids=["keys", "discovery"])
@pytest.mark.parametrize("answer", [Response.text(503, "Down."), Response.text(200, "Back soon.")])
def test_a_directory_that_is_down_or_shows_a_maintenance_page_is_to_be_tried_again(pools, answer, named):
    with Server() as server:
        server.serve(lambda _: answer)
        auth = Auth(external=settings(pools[0], issuer=server.url, jwks_url=server.url if named else None))
        verifier = Verifier(SimpleNamespace(issuer="https://own.example", jwks_url=None), auth, None)
        with pytest.raises(UnavailableError, match="did not answer"):
            verifier.user(pools[0].access_token(PoolUser("name", "42", (), {}), iss=server.url))


def test_a_staff_directory_that_nobody_could_use_is_refused(pools):
    own = settings(pools[0], staff_claim="groups")
    with pytest.raises(ValidationError, match="needs console_client and staff_claim"):
        Auth(staff=settings(pools[0]))
    with pytest.raises(ValidationError, match="the same issuer"):
        Auth(staff=own, external=own)


def test_doctor_finds_a_directory_that_is_misnamed_or_does_not_answer(pools, monkeypatch):
    def found(issuer):
        [finding] = directories.examined(Auth(external={"issuer": issuer, "clients": ["shop"]}))
        return finding.status, finding.detail

    issuer, origin = pools[0].issuer, pools[0].issuer.rpartition("/")[0]
    assert found(issuer)[0] == "ok"
    assert found(f"{issuer}/") == ("fail", f"{issuer}/ calls itself {issuer}.")
    assert all("gave no JSON document" in found(f"{origin}/{path}")[1] for path in ("down", "page"))

    def hang(url, timeout):
        raise httpx.ReadTimeout(url)

    monkeypatch.setattr(httpx, "get", hang)
    assert "ReadTimeout" in found(issuer)[1]
