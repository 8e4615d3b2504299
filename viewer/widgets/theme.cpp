#include "viewer/widgets/theme.hpp"

#include <fontconfig/fontconfig.h>
#include <imgui_freetype.h>

#include <array>
#include <cmath>
#include <memory>
#include <stdexcept>
#include <string>
#include <utility>

namespace heapwright::viewer {
namespace {

float theme_scale = 1;
std::array<ImFont*, 5> theme_fonts{};

std::string font_file(const char* description) {
  using Pattern = std::unique_ptr<FcPattern, decltype(&FcPatternDestroy)>;
  const Pattern wanted(FcNameParse(reinterpret_cast<const FcChar8*>(description)), FcPatternDestroy);
  FcConfigSubstitute(nullptr, wanted.get(), FcMatchPattern);
  FcDefaultSubstitute(wanted.get());
  FcResult result{};
  const Pattern match(FcFontMatch(nullptr, wanted.get(), &result), FcPatternDestroy);
  FcChar8* file = nullptr;
  if (!match || FcPatternGetString(match.get(), FC_FILE, 0, &file) != FcResultMatch) {
    throw std::runtime_error("no font was found; install fonts-roboto-unhinted and fonts-dejavu-core");
  }
  return reinterpret_cast<const char*>(file);
}

void build_fonts() {
  // Latin, Greek, Cyrillic, punctuation, the minus sign and the replacement character.
  static constexpr std::array<ImWchar, 13> kGlyphs{0x20,   0x17F,  0x370,  0x45F,  0x2010, 0x203A, 0x2212,
                                                   0x2212, 0x2265, 0x2265, 0xFFFD, 0xFFFD, 0};
  ImFontAtlas& atlas = *ImGui::GetIO().Fonts;
  atlas.Clear();
  atlas.FontBuilderIO = ImGuiFreeType::GetBuilderForFreeType();
  atlas.FontBuilderFlags = ImGuiFreeTypeBuilderFlags_LightHinting;
  const auto add = [&](const std::string& file, float points) {
    ImFontConfig config;
    config.RasterizerMultiply = 1.15F;
    return atlas.AddFontFromFileTTF(file.c_str(), px(points), &config, kGlyphs.data());
  };
  const std::string regular = font_file("Roboto,sans\\-serif:scalable=true");
  const std::string medium = font_file("Roboto,sans\\-serif:medium:scalable=true");
  const std::string mono = font_file("DejaVu Sans Mono,monospace:scalable=true");
  theme_fonts = {add(regular, 16), add(medium, 16), add(regular, 14), add(mono, 14), add(medium, 23)};
  if (!atlas.Build()) throw std::runtime_error("cannot read the font " + regular);
}

}  // namespace

void apply_theme(float scale) {
  theme_scale = scale;
  build_fonts();

  ImGuiStyle& style = ImGui::GetStyle();
  style = ImGuiStyle();
  style.WindowPadding = {10, 8};
  style.FramePadding = {8, 4};
  style.ItemSpacing = {0, 0};
  style.WindowRounding = style.PopupRounding = style.FrameRounding = 4;
  style.ScrollbarSize = 10;
  style.ScaleAllSizes(scale);

  using namespace color;
  const std::initializer_list<std::pair<ImGuiCol, Color>> colors{
      {ImGuiCol_Text, kText},
      {ImGuiCol_TextDisabled, kFaint},
      {ImGuiCol_TextSelectedBg, kSelected},
      {ImGuiCol_WindowBg, kWindow},
      {ImGuiCol_PopupBg, kRaised},
      {ImGuiCol_Border, kBorder},
      {ImGuiCol_FrameBg, kRaised},
      {ImGuiCol_ScrollbarBg, 0},
      {ImGuiCol_ScrollbarGrab, kBorder},
      {ImGuiCol_ScrollbarGrabHovered, kFaint},
      {ImGuiCol_ScrollbarGrabActive, kMuted},
      {ImGuiCol_ModalWindowDimBg, 0},
  };
  for (const auto& [slot, value] : colors) style.Colors[slot] = ImGui::ColorConvertU32ToFloat4(value);
}

ImFont* font_of(Font font) { return theme_fonts[static_cast<std::size_t>(font)]; }

float px(float points) { return std::round(points * theme_scale); }

}  // namespace heapwright::viewer
