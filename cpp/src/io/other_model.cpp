#include "io/other_model.hpp"

#include <algorithm>
#include <cctype>

namespace isogrove::io {
namespace {

// The word that follows `key` at the head of Python's state, or "". It only goes into a message.
std::string word_after(const Sections& sections, std::string_view key) {
  const auto state = sections.find("python");
  if (state == sections.end()) return "";
  const std::string head = state->second.substr(0, 80);
  const std::size_t at = head.find(key);
  if (at == std::string::npos) return "";
  const auto first = head.begin() + static_cast<std::ptrdiff_t>(at + key.size());
  return {first, std::find_if_not(first, head.end(), [](unsigned char c) {
            return std::isalnum(c) != 0 || c == '_';
          })};
}

std::string refusal(const Sections& sections) {
  if (sections.count("forest") != 0) {
    return "the model is an isolation forest; load it with isogrove::Forest::load";
  }
  if (sections.count("auto") != 0) {
    return "the model is an AutoDetector; load it with isogrove::AutoDetector::load, from "
           "<isogrove/auto_detector.hpp>";
  }
  if (sections.count("grouped forest") + sections.count("grouped auto") != 0) {
    return "the model was fitted with by=, and groups are scored only in Python";
  }
  const std::string released_class = word_after(sections, R"("class": ")");
  if (released_class == "AutoDetector") {
    return "the model is an AutoDetector that isogrove 0.1.0 saved; open it and save it again in "
           "Python: isogrove.load(path).save(path)";
  }
  const std::string kind = word_after(sections, R"("$kind":")") + released_class;
  return "the model is not an isolation forest or an AutoDetector" +
         (kind.empty() ? "" : ", but of the kind \"" + kind + '"') +
         "; other detectors load only in Python";
}

}  // namespace

void refuse_other_model(const Sections& sections) { throw ModelFileError(refusal(sections)); }

}  // namespace isogrove::io
