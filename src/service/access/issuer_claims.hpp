#pragma once

#include <cstdint>
#include <string_view>

#include "service/access/issuer_settings.hpp"
#include "service/access/tokens.hpp"

/// What the claims of an issuer's token mean, once its signature is known to be good.
namespace earmark::service {

bool claims_audience(const JsonObject& claims, std::string_view audience);

/// Checks the times, and maps the claims to a caller who is never root. Throws `unauthenticated`. May block.
TokenClaims map_claims(Realm& realm, const IssuerSettings& settings, const JsonObject& claims);

}  // namespace earmark::service
