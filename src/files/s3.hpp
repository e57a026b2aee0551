#pragma once

#include <memory>
#include <string>

namespace earmark::files {

class Backend;

/// One [[storage.s3]] entry of the operator's settings.
struct S3Settings {
  std::string realm = "default";
  /// "s3://bucket/" or "s3://bucket/folder/": the locations that this entry serves.
  std::string prefix;
  /// Empty for Amazon's own endpoint of the region.
  std::string endpoint;
  std::string region = "us-east-1";
  /// Names the bucket in the path rather than in the host.
  bool path_style = false;
  std::string access_key_id;
  std::string secret_access_key;
  /// For temporary credentials.
  std::string session_token;
};

/// Throws `invalid` for bad settings. Contacts nothing yet.
std::unique_ptr<Backend> make_s3_backend(S3Settings settings);

}  // namespace earmark::files
