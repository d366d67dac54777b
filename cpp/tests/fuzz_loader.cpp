// libFuzzer's entry point. An input is a model's sections with "|F|" between them: "forest" and
// "features", or "auto", "scaler" and "features".
#include <fstream>

#include "exercise.hpp"
#include "exercise_auto.hpp"

namespace {
constexpr std::string_view kBetween = "|F|";
}

// Writes the seeds into the corpus, which is the last argument.
extern "C" int LLVMFuzzerInitialize(const int* argc, char*** argv) {
  const std::filesystem::path corpus = (*argv)[*argc - 1];
  int number = 0;
  const auto seed = [&] {
    return std::ofstream(corpus / ("seed" + std::to_string(++number)), std::ios::binary);
  };
  for (isogrove::Sections& model : isogrove::test::seed_models()) {
    seed() << model["forest"] << kBetween << model["features"];
  }
  for (isogrove::Sections& model : isogrove::test::seed_auto_models()) {
    seed() << model["auto"] << kBetween << model["scaler"] << kBetween << model["features"];
  }
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::string_view bytes(reinterpret_cast<const char*>(data), size);
  const std::size_t first = bytes.find(kBetween);
  if (first == std::string_view::npos) {
    try {
      isogrove::Forest::from_sections(isogrove::unpack(bytes));
    } catch (const isogrove::ModelFileError&) {
      isogrove::test::exercise(bytes, std::string(4, '\0'));
    }
    return 0;
  }
  const std::string model(bytes.substr(0, first));
  const std::string rest(bytes.substr(first + kBetween.size()));
  const std::size_t second = rest.find(kBetween);
  if (second == std::string::npos) {
    isogrove::test::exercise(model, rest);
  } else {
    isogrove::test::exercise_auto({{"auto", model},
                                   {"scaler", rest.substr(0, second)},
                                   {"features", rest.substr(second + kBetween.size())}});
  }
  return 0;
}
