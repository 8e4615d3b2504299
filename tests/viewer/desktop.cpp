#include "tests/viewer/desktop.hpp"

#include <X11/Xatom.h>
#include <X11/Xlib.h>

#include <algorithm>
#include <array>
#include <stdexcept>

#include "tests/support/process/process.hpp"

namespace heapwright::test {

struct Desktop::Connection {
  Display* display;

  [[nodiscard]] Atom atom(const char* name) const { return XInternAtom(display, name, False); }

  void set_text(Window window, Atom property, Atom type, const std::string& text) const {
    XChangeProperty(display, window, property, type, 8, PropModeReplace,
                    reinterpret_cast<const unsigned char*>(text.data()), static_cast<int>(text.size()));
  }

  void send(Window target, XEvent event) const {
    XSendEvent(display, target, False, NoEventMask, &event);
    XSync(display, False);
  }

  void tell(Window target, const char* message, const std::array<unsigned long, 5>& words) const {
    XEvent event{.xclient = {.type = ClientMessage, .window = target, .message_type = atom(message), .format = 32}};
    std::ranges::copy(words, event.xclient.data.l);
    send(target, event);
  }
};

Desktop::Desktop(const std::string& display) : connection_(new Connection{XOpenDisplay(display.c_str())}) {
  if (connection_->display == nullptr) throw std::runtime_error("cannot open the display " + display);
}

Desktop::~Desktop() { XCloseDisplay(connection_->display); }

void Desktop::set_dots_per_inch(int dots) const {
  connection_->set_text(XDefaultRootWindow(connection_->display), XA_RESOURCE_MANAGER, XA_STRING,
                        "Xft.dpi:\t" + std::to_string(dots) + '\n');
  XSync(connection_->display, False);
}

void Desktop::drop(const std::string& uri) const {
  const Connection& x = *connection_;
  Window root = XDefaultRootWindow(x.display);
  Window target = 0;
  int place = 0;
  unsigned buttons = 0;
  XQueryPointer(x.display, root, &root, &target, &place, &place, &place, &place, &buttons);
  if (target == 0) throw std::runtime_error("no window is under the pointer");

  constexpr unsigned long kVersion = 5;
  const Window source = XCreateSimpleWindow(x.display, root, 0, 0, 1, 1, 0, 0, 0);
  XSetSelectionOwner(x.display, x.atom("XdndSelection"), source, CurrentTime);
  x.tell(target, "XdndEnter", {source, kVersion << 24, x.atom("text/uri-list")});
  x.tell(target, "XdndPosition", {source, 0, 0, CurrentTime, x.atom("XdndActionCopy")});
  x.tell(target, "XdndDrop", {source, 0, CurrentTime});

  XEvent event{};
  if (!wait_until([&] { return XCheckTypedEvent(x.display, SelectionRequest, &event) != 0; })) {
    throw std::runtime_error("the window never asked what was dropped");
  }
  const XSelectionRequestEvent request = event.xselectionrequest;
  x.set_text(request.requestor, request.property, request.target, uri + "\r\n");
  x.send(request.requestor, {.xselection = {.type = SelectionNotify,
                                            .requestor = request.requestor,
                                            .selection = request.selection,
                                            .target = request.target,
                                            .property = request.property,
                                            .time = request.time}});
  const auto is_finished = [&] {
    return XCheckTypedEvent(x.display, ClientMessage, &event) != 0 &&
           event.xclient.message_type == x.atom("XdndFinished");
  };
  if (!wait_until(is_finished)) throw std::runtime_error("the window never took what was dropped");
}

}  // namespace heapwright::test
