#pragma once

#include <functional>
#include <optional>

#include "analysis/model/layout.hpp"
#include "viewer/state/tab_scenes.hpp"

namespace heapwright::viewer {

struct BlockPaint {
  /// Of the bytes that the game asked for, and of the header, guards and padding around them.
  Color payload = 0;
  Color overhead = 0;
  /// A pixel that holds any of its bytes takes its colour.
  bool stands_out = false;
};

struct MapPaint {
  std::function<BlockPaint(const analysis::PlacedBlock&)> of_block;
  /// Where blocks share a pixel: their mean colour, or else the most common one, as suits colours that are names.
  bool blends = true;
};

/// Draws all but the legend, in time that grows with the pixels and the visible blocks. A pixel is the colour of free
/// space only if all of its bytes are free, and a block's own colour only if none are.
MapPicture paint_map(const analysis::Layout& layout, const MapLine& line, MapGrid grid, MapViewport viewport,
                     const MapPaint& paint);

}  // namespace heapwright::viewer
