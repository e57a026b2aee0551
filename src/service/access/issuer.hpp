#pragma once

#include <cstdint>
#include <memory>
#include <mutex>
#include <string>

#include "service/access/authenticator.hpp"
#include "service/access/issuer_keys.hpp"
#include "service/access/tokens.hpp"

namespace earmark::service {

/// One OpenID Connect issuer of one realm. Safe from any thread. Its methods block, and throw `unavailable` if the
/// issuer is needed and cannot be reached.
class Issuer {
 public:
  /// Keys are fetched again at this age, so that one that was withdrawn stops working.
  static constexpr std::int64_t kKeysFreshMs = 300'000;

  /// Throws `invalid` for bad settings.
  Issuer(Realm& realm, IssuerSettings settings);

  const Realm& realm() const { return realm_; }
  const IssuerSettings& settings() const { return settings_; }

  /// Whether the token says that it is from this issuer, and for this audience.
  bool is_named_in(const UncheckedToken& token) const;
  bool is_addressed_by(const UncheckedToken& token) const;
  /// Checks everything about an access token. Throws `unauthenticated`.
  TokenClaims check(const UncheckedToken& token);

  SignInChoice sign_in_choice();
  TokenClaims redeem(const AuthorizationCode& code);

 private:
  /// What the issuer publishes.
  struct Published {
    std::string authorization_endpoint;
    std::string token_endpoint;
    IssuerKeys keys;
    std::int64_t fetched_ms = 0;
  };
  using PublishedPtr = std::shared_ptr<const Published>;

  /// `stale` is one that proved out of date, or null.
  PublishedPtr published(const PublishedPtr& stale = nullptr);
  Published fetch_published() const;
  TokenClaims check_for(const UncheckedToken& token, const std::string& audience);
  std::int64_t now_ms() const { return realm_.options().environment.now_ms(); }

  Realm& realm_;
  const IssuerSettings settings_;
  std::mutex mutex_;
  PublishedPtr published_;
  /// Held for a whole fetch, and guards the next.
  std::mutex fetching_;
  std::int64_t next_fetch_ms_ = 0;
};

}  // namespace earmark::service
