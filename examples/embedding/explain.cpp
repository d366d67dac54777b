// Scores and explains rows of numbers with an AutoDetector that Python saved:  explain MODEL < rows
#include <iomanip>
#include <iostream>
#include <isogrove/auto_detector.hpp>
#include <string>
#include <vector>

int main(int argc, char** argv) try {
  const auto detector = isogrove::AutoDetector::load(argc == 2 ? argv[1] : "model.isogrove");
  std::vector<double> cells;
  for (std::string cell; std::cin >> cell;) cells.push_back(std::stod(cell));
  const std::size_t width = detector.n_features();
  const auto table = isogrove::Table::matrix(cells.data(), cells.size() / width, width);

  std::vector<double> scores(table.rows);
  std::vector<double> blame(cells.size());
  detector.score(table, scores.data());
  detector.explain(table, blame.data());
  for (std::size_t i = 0; i < table.rows; ++i) {
    std::cout << std::setprecision(17) << scores[i];
    for (std::size_t j = 0; j < width; ++j) std::cout << ' ' << blame[i * width + j];
    std::cout << '\n';
  }
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
