#pragma once

#include <optional>

#include "analysis/live/games.hpp"
#include "viewer/state/folder.hpp"
#include "viewer/state/settings.hpp"
#include "viewer/widgets/rect.hpp"
#include "viewer/worker/worker.hpp"

namespace heapwright::viewer {

/// Offers running games, a remote address, recent captures and a file browser.
class StartScreen {
 public:
  /// Looks for games and files again. Returns whether the list of games has changed.
  bool refresh();

  /// Gives what the user chose to open. `error` is why the last choice failed.
  std::optional<Source> draw(Rect area, Settings& settings, std::string_view error);

 private:
  std::optional<Source> draw_games(Rect area) const;
  std::optional<Source> draw_browser(Rect area);
  std::optional<Source> enter(const std::filesystem::path& path);

  std::vector<analysis::RunningGame> games_;
  Folder folder_{.path = "."};
  std::string typed_;
};

}  // namespace heapwright::viewer
