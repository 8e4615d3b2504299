#include "physics.hpp"

#include <btBulletDynamicsCommon.h>

#include <array>
#include <bit>
#include <heapwright/adapters/bullet.hpp>

#include "options.hpp"

namespace demo {
namespace {

// Small pools, so that contacts spill over into the heap and can be seen there.
btDefaultCollisionConstructionInfo small_pools() {
  btDefaultCollisionConstructionInfo info;
  info.m_defaultMaxPersistentManifoldPoolSize = 32;
  info.m_defaultMaxCollisionAlgorithmPoolSize = 32;
  return info;
}

}  // namespace

struct Physics::World {
  /// Bullet's classes have their own operator new, which calls the hooks.
  struct Crate {
    std::unique_ptr<btBoxShape> shape;
    std::unique_ptr<btRigidBody> body;
  };

  explicit World(heapwright::Heap& heap) : hooks(heap) {
    dynamics.setGravity({0, -20, 0});
    dynamics.addRigidBody(&ground);
  }
  ~World() { dynamics.removeRigidBody(&ground); }

  void remove(Crate& crate) {
    if (crate.body) dynamics.removeRigidBody(crate.body.get());
    crate = {};
  }

  /// First, so that it outlives all of Bullet's objects.
  heapwright::BulletHooks hooks;
  btDefaultCollisionConfiguration configuration{small_pools()};
  btCollisionDispatcher dispatcher{&configuration};
  btDbvtBroadphase broadphase;
  btSequentialImpulseConstraintSolver solver;
  btDiscreteDynamicsWorld dynamics{&dispatcher, &broadphase, &solver, &configuration};
  btStaticPlaneShape ground_shape{{0, 1, 0}, 0};
  btRigidBody ground{0, nullptr, &ground_shape};
  std::array<Crate, 80> crates;
  std::size_t dropped = 0;
};

Physics::Physics(heapwright::Heap& heap) {
  const heapwright::Tag tag("physics");
  world_ = std::make_unique<World>(heap);
}

Physics::~Physics() { remove_crates(); }

void Physics::drop_crate(float x, float z) {
  const heapwright::Tag tag("crates");
  World::Crate& crate = world_->crates[world_->dropped++ % world_->crates.size()];
  world_->remove(crate);

  const float half_side = 0.4F + 0.1F * static_cast<float>(world_->dropped % 4);
  crate.shape = std::make_unique<btBoxShape>(btVector3(half_side, half_side, half_side));
  btVector3 inertia;
  crate.shape->calculateLocalInertia(1, inertia);
  crate.body = std::make_unique<btRigidBody>(1, nullptr, crate.shape.get(), inertia);
  crate.body->setCenterOfMassTransform(btTransform(btQuaternion(x, z, 0), {x, 5, z}));
  world_->dynamics.addRigidBody(crate.body.get());
}

void Physics::step() {
  const heapwright::Tag tag("physics");
  world_->dynamics.stepSimulation(1.0F / kFramesPerSecond, 0);
}

void Physics::remove_crates() {
  for (World::Crate& crate : world_->crates) world_->remove(crate);
}

std::uint64_t Physics::digest() const {
  std::uint64_t digest = 0;
  for (const World::Crate& crate : world_->crates) {
    if (crate.body) digest = digest * 31 + std::bit_cast<std::uint32_t>(crate.body->getCenterOfMassPosition().y());
  }
  return digest;
}

}  // namespace demo
