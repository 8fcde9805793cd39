from django.urls import include, path, re_path
from django.views.defaults import page_not_found

from prmplatform.people.api import invitations as invitations_api
from prmplatform.people.api import members as members_api
from prmplatform.people.api import tokens as tokens_api
from prmplatform.people.views import invitations, members, sign_on, tokens

urlpatterns = [
    path("join/<slug:secret>/", invitations.join, name="join"),
    # An account keeps the address that it was invited under, and is linked by that address alone.
    path(
        "accounts/",
        include(
            [
                re_path(r"^(?:email|3rdparty)/$", page_not_found, {"exception": None}),
                path("oidc/<slug:provider_id>/login/", sign_on.go_to_provider),
                path("", include("allauth.urls")),
            ]
        ),
    ),
]
org_pages = [
    path("people/", members.members, name="members"),
    path("people/<int:pk>/", members.change_member, name="member"),
    path("people/invite/", invitations.invite, name="invite"),
    path("people/invitations/<int:pk>/revoke/", invitations.revoke, name="invitation-revoke"),
    path("teams/", members.teams, name="teams"),
    path("teams/<int:pk>/", members.team, name="team"),
    path("tokens/", tokens.tokens, name="tokens"),
    path("tokens/<int:pk>/revoke/", tokens.revoke, name="token-revoke"),
    path("settings/", members.settings, name="org-settings"),
    path("audit/", members.audit, name="audit"),
]
org_api = [
    path("", members_api.OrganizationDetail.as_view(), name="api-org"),
    path("me/", members_api.Me.as_view(), name="api-me"),
    path("members/", members_api.Members.as_view(), name="api-members"),
    path("members/<int:pk>/", members_api.MemberDetail.as_view(), name="api-member"),
    path("teams/", members_api.Teams.as_view(), name="api-teams"),
    path("teams/<int:pk>/", members_api.TeamDetail.as_view(), name="api-team"),
    path("audit/", members_api.Audit.as_view(), name="api-audit"),
    path("invitations/", invitations_api.Invitations.as_view(), name="api-invitations"),
    path(
        "invitations/<int:pk>/", invitations_api.InvitationDetail.as_view(), name="api-invitation"
    ),
    path("tokens/", tokens_api.Tokens.as_view(), name="api-tokens"),
    path("tokens/<int:pk>/", tokens_api.TokenDetail.as_view(), name="api-token"),
]
