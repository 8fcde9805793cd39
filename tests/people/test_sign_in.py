"""Passwords, their reset, the second step and the limits on guessing."""

import re

from allauth.mfa.models import Authenticator
from django.test import Client

from prmplatform.people.services.accounts import add_user
from tenants.models import User
from tests.people.helpers import code_for, set_up_totp, sign_in
from tests.world import PASSWORD

HOME, SECOND_STEP = "/o/acme/", "/accounts/2fa/authenticate/"
SET_UP = "/accounts/2fa/totp/activate/"


def test_a_member_signs_in_whatever_the_case_of_the_address(world):
    client = Client()
    assert "Forgot your password?" in client.get("/accounts/login/").text
    assert sign_in(client, "Lead@Acme.test").status_code == 302
    assert client.get("/o/acme/").status_code == 200


def test_nobody_can_sign_up(world):
    form = {"email": "new@acme.test", "password1": PASSWORD}
    assert "By invitation only" in Client().post("/accounts/signup/", form).text
    assert not User.objects.filter(email="new@acme.test").exists()


def test_an_account_cannot_take_another_address(world):
    assert world.browser(world.lead).get("/accounts/email/").status_code == 404


def test_five_wrong_passwords_hold_up_that_account_and_no_other(world):
    for _ in range(5):
        assert "not correct" in sign_in(Client(), "lead@acme.test", "a wrong guess").text
    assert "Too many failed" in sign_in(Client(), "LEAD@acme.test").text
    assert sign_in(Client(), "labeler@acme.test").status_code == 302


def test_one_address_cannot_try_account_after_account(world):
    for number in range(30):
        sign_in(Client(), f"nobody{number}@acme.test")
    assert "Too many failed" in sign_in(Client(), "lead@acme.test").text
    assert sign_in(Client(REMOTE_ADDR="127.0.0.2"), "lead@acme.test").status_code == 302


def ask_for_reset(email):
    return Client().post("/accounts/password/reset/", {"email": email}, follow=True)


def reset(mail, password):
    client = Client()
    form = client.get(re.search(r"http\S+/reset/key/\S+", mail.body)[0], follow=True)
    twice = {"password1": password, "password2": password}
    return client.post(form.request["PATH_INFO"], twice, follow=True)


def test_a_reset_link_sets_a_good_password_once_and_ends_other_sessions(world, mailoutbox):
    elsewhere = world.browser(world.lead)
    ask_for_reset("Lead@acme.test")
    (mail,) = mailoutbox
    assert mail.to == ["lead@acme.test"]
    assert "too short" in reset(mail, "short").text
    reset(mail, "another long password")
    reset(mail, "a third long password")
    assert sign_in(Client(), "lead@acme.test", "another long password").status_code == 302
    assert sign_in(Client(), "lead@acme.test").status_code == 200
    assert elsewhere.get(HOME)["Location"].startswith("/accounts/login/")


def test_a_reset_does_not_tell_who_has_an_account(world, mailoutbox):
    unknown, known = ask_for_reset("nobody@acme.test"), ask_for_reset("lead@acme.test")
    assert unknown.redirect_chain == known.redirect_chain != []
    assert len(mailoutbox) == 1


def test_a_mail_server_that_is_down_does_not_tell_either(world, monkeypatch, caplog):
    def refuse(*args, **options):
        raise ConnectionRefusedError

    monkeypatch.setattr("django.core.mail.EmailMessage.send", refuse)
    assert ask_for_reset("lead@acme.test").status_code == 200
    assert "could not be sent" in caplog.text


def test_a_reset_does_not_get_around_the_second_step(world, mailoutbox):
    set_up_totp(world.lead)
    ask_for_reset("lead@acme.test")
    client = reset(mailoutbox[0], "another long password").client
    assert sign_in(client, "lead@acme.test", "another long password")["Location"] == SECOND_STEP
    assert client.get(HOME).status_code == 302


def test_the_second_step_takes_a_right_code_once(world):
    secret = set_up_totp(world.lead)
    assert secret not in repr(list(Authenticator.objects.values()))
    right = code_for(secret)
    for code, status in ((code_for(secret, 100), 302), (right, 200), (right, 302)):
        client = Client()
        sign_in(client, "lead@acme.test")
        client.post(SECOND_STEP, {"code": code})
        assert client.get(HOME).status_code == status


def test_codes_cannot_be_guessed_at_leisure(world):
    secret, client = set_up_totp(world.lead), Client()
    sign_in(client, "lead@acme.test")
    for _ in range(5):
        client.post(SECOND_STEP, {"code": code_for(secret, 100)})
    assert "Too many failed" in client.post(SECOND_STEP, {"code": code_for(secret)}).text


def test_an_owner_requires_the_second_step_of_browsers_but_not_of_tokens(world):
    client, token = Client(), world.api(world.labeler)
    sign_in(client, "labeler@acme.test")
    assert world.api(world.lead).send("PATCH", "", {"require_totp": True}).status_code == 403
    world.api(world.owner).send("PATCH", "", {"require_totp": True})

    asked = client.get(HOME, follow=True)
    assert asked.request["PATH_INFO"] == SET_UP
    assert "requires two-step sign-in" in asked.text
    assert client.get(token.url("me/")).status_code == 403
    assert token.get("me/").status_code == 200

    client.post(SET_UP, {"code": code_for(asked.context["form"].secret)})
    assert client.get(HOME).status_code == client.get(token.url("me/")).status_code == 200
    client.post("/accounts/2fa/totp/deactivate/")
    assert Authenticator.objects.filter(type="totp").exists()


def test_a_recovery_code_stands_in_for_a_lost_phone(world):
    client = Client()
    sign_in(client, "lead@acme.test")
    code = code_for(client.get(SET_UP).context["form"].secret)
    codes = client.post(SET_UP, {"code": code}, follow=True).context["unused_codes"]
    assert codes[0] not in repr(list(Authenticator.objects.values()))
    client.logout()
    sign_in(client, "lead@acme.test")
    client.post(SECOND_STEP, {"code": codes[0]})
    assert client.get(HOME).status_code == 200


def test_the_operator_lets_in_someone_who_has_lost_their_codes_too(world):
    set_up_totp(world.lead)
    add_user("lead@acme.test", "acme", "lead")
    assert sign_in(Client(), "lead@acme.test")["Location"] == SECOND_STEP
    add_user("lead@acme.test", "acme", "lead", "another long password")
    assert sign_in(Client(), "lead@acme.test", "another long password")["Location"] == "/"


def test_an_old_session_gives_the_password_before_it_changes_the_second_step(world):
    assert "/reauthenticate/" in world.browser(world.lead).get(SET_UP)["Location"]


def test_someone_without_a_password_can_set_up_the_second_step(world):
    world.lead.user.set_unusable_password()
    world.lead.user.save()
    client = world.browser(world.lead)
    client.post(SET_UP, {"code": code_for(client.get(SET_UP).context["form"].secret)})
    assert Authenticator.objects.filter(type="totp").exists()
