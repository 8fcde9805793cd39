import io
from datetime import timedelta

import pytest
from django.test import Client
from django.utils import timezone

from prmplatform.people.invitees import Invitee, read_invitees, text_of
from tenants.errors import Invalid
from tenants.models import Invitation, Membership, ProjectAccess, Team, User
from tenants.selectors import projects_of
from tests.world import PASSWORD

CSV = "name,email,role\nZoë Ñ,zoe@x.test,reviewer\n,Bo@X.test,\n"


def link(world, by=None, **body):
    sent = world.api(by or world.lead).post("invitations/", body)
    assert sent.status_code == 201, sent.content
    return sent.json()["invitations"][0]["url"]


def join(url, email="", password=PASSWORD):
    return Client().post(url, {"email": email, "name": "New", "password": password})


def test_a_pasted_list_may_come_from_a_mail_program_or_a_spreadsheet():
    found = read_invitees('"Lee, A" <A@x.test>\r\nb@x.test, c@x.test;a@x.test\n\nD\td@x.test')
    assert [person.email for person in found] == [f"{name}@x.test" for name in "abcd"]
    assert found[0].name == "Lee, A"


@pytest.mark.parametrize(
    "saved",
    [CSV, "\ufeff" + CSV.replace("\n", "\r\n"), CSV.replace(",", ";"), "Team list\n\n" + CSV],
)
def test_a_csv_reads_the_same_however_it_was_saved(saved):
    assert read_invitees(text_of(io.BytesIO(saved.encode()))) == [
        Invitee("zoe@x.test", "Zoë Ñ", "reviewer"),
        Invitee("bo@x.test"),
    ]


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (CSV.encode("utf-16"), "not UTF-8"),
        (CSV.encode("cp1252"), "not UTF-8"),
        (b"a@x.test\nnobody\n", "Line 2"),
        (b"email,role\na@x.test,boss\n", "Line 2: The role"),
        (b"name,email\nAnn,\n", "Line 2: There is no e-mail address"),
        (b"name,email\n", "Give from 1"),
        (b"a" * 1_000_001, "1 MB"),
    ],
    ids=range(7),
)
def test_a_bad_file_is_refused_with_its_cause(data, message):
    with pytest.raises(Invalid, match=message):
        read_invitees(text_of(io.BytesIO(data)))


def test_a_csv_mails_each_person_a_link_into_their_team(world, mailoutbox):
    Team.objects.create(name="Night")
    file = b"email,team,role\na@x.test,night,reviewer\nb@x.test,,\n"
    sent = world.api(world.lead).upload("invitations/", file, "people.csv").json()["invitations"]
    assert [(m.to, sent[i]["url"] in m.body) for i, m in enumerate(mailoutbox)] == [
        (["a@x.test"], True),
        (["b@x.test"], True),
    ]
    join(sent[0]["url"])
    member = Membership.objects.get(user__email="a@x.test")
    assert (member.role, member.team_places.get().team.name) == ("reviewer", "Night")


def test_the_page_shows_every_link_ready_for_a_spreadsheet(world):
    form = {"people": "a@x.test b@x.test", "role": "labeler"}
    page = world.browser(world.lead).post("/o/acme/people/invite/", form, follow=True)
    assert [f"{s.invitation.email}&#9;{s.url}\n" in page.text for s in page.context["sent"]] == [
        True,
        True,
    ]


def test_one_wrong_line_invites_nobody(world, mailoutbox):
    file = b"email,team\na@x.test,\nb@x.test,Nowhere\n"
    assert world.api(world.lead).upload("invitations/", file).status_code == 400
    assert (Invitation.objects.count(), mailoutbox) == (0, [])


def test_a_link_works_once_for_its_own_address_and_needs_a_good_password(world):
    world.project()
    url = link(world, emails=["new@x.test"], projects=["p"])
    assert join(url, password="password").status_code == 200
    assert join(url, email="else@x.test").status_code == 302
    assert [p.slug for p in projects_of(Membership.objects.get(user__email="new@x.test"))] == ["p"]
    assert join(url).status_code == 404


def test_an_expired_revoked_or_orphaned_link_is_dead(world):
    urls = [link(world, world.owner, emails=[f"{name}@x.test"]) for name in "ab"]
    urls.append(link(world, emails=["c@x.test"]))
    Invitation.objects.filter(email="a@x.test").update(expires_at=timezone.now() - timedelta(1))
    owner = world.api(world.owner)
    owner.send("DELETE", f"invitations/{Invitation.objects.get(email='b@x.test').pk}/")
    owner.send("PATCH", f"members/{world.lead.pk}/", {"role": "labeler"})
    assert [join(url).status_code for url in urls] == [404] * 3


def test_someone_with_an_account_signs_in_to_join_and_then_has_two_organizations(world):
    url = link(world, emails=["owner@other.test"])
    join(url, password="somebody else's choice")
    assert User.objects.get(email="owner@other.test").check_password(PASSWORD)
    assert "is for someone else" in world.browser(world.labeler).post(url).text
    pages = world.browser(world.stranger)
    home = pages.post(url, follow=True)
    assert home.redirect_chain == [("/o/acme/", 302)]
    assert 'href="/o/other/"' in home.text


def test_an_open_link_admits_its_number_of_people(world):
    url = link(world, uses=2)
    assert "has an account" in join(url, "owner@acme.test").text
    world.browser(world.labeler).post(url)
    assert [join(url, f"{name}@x.test").status_code for name in "abc"] == [302, 302, 404]


@pytest.mark.parametrize("who", ["client", "outsider"])
def test_a_labelers_link_opens_no_project_to_a_member_in_another_role(world, who):
    world.project()
    member = getattr(world, who)
    ProjectAccess.objects.filter(member=member).delete()
    world.browser(member).post(link(world, uses=5, projects=["p"]))
    assert not projects_of(member).exists()
    by_mail = world.api(world.lead).post("invitations/", {"emails": [member.user.email]})
    assert "is a member already" in by_mail.json()["detail"]


def test_a_lead_invites_no_owner_and_into_no_project_but_their_own(world):
    world.project()
    api, one = world.api(world.outsider), {"emails": ["a@x.test"]}
    assert api.post("invitations/", one | {"role": "owner"}).status_code == 403
    assert api.post("invitations/", one | {"projects": ["p"]}).status_code == 400
    assert api.post("invitations/", {"uses": 3, "role": "lead"}).status_code == 400


@pytest.mark.parametrize("used", [0, 1])
def test_either_of_two_invitations_opens_both_projects(world, used):
    urls = [link(world, emails=["a@x.test"], projects=[world.project(slug=s).slug]) for s in "pq"]
    join(urls[used])
    assert projects_of(Membership.objects.get(user__email="a@x.test")).count() == 2
    assert not Invitation.objects.exists()


def test_a_link_does_not_take_up_what_another_sender_offered(world):
    world.project()
    to_project = link(world, emails=["a@x.test"], projects=["p"])
    join(link(world, world.outsider, emails=["a@x.test"]))
    member = Membership.objects.get(user__email="a@x.test")
    assert not projects_of(member).exists()
    world.browser(member).post(to_project)
    assert projects_of(member).exists()


def test_the_page_says_when_the_mail_server_is_down(world, monkeypatch):
    def down(*args):
        raise ConnectionRefusedError

    monkeypatch.setattr("django.core.mail.backends.locmem.EmailBackend.send_messages", down)
    form = {"people": "a@x.test b@x.test", "role": "labeler"}
    page = world.browser(world.lead).post("/o/acme/people/invite/", form, follow=True).text
    assert "2 e-mails could not be sent" in page and "were sent" not in page
    assert world.api(world.lead).get("invitations/").json()["results"][0]["mail_failed"]
