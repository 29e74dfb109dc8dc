// Output that is an index, and a folder beside it with the pieces that the ranks write.
#pragma once

#include "ricci/records.hpp"
#include "support/fail.hpp"
#include "support/pending_file.hpp"

namespace ricci::vtk {

struct Pieces {
  std::string_view ending;
  /// What they hold, in any words. All ranks must agree.
  std::string fields;
  /// Of this rank's.
  std::size_t count = 0;
  std::function<PendingFile(const std::filesystem::path& file, std::size_t piece)> write;
  /// Rank 0 calls it with the names of all pieces, rank after rank, as seen from the index.
  std::function<std::string(const std::vector<std::string>& names)> index_of;
};

/// Collective. Nothing replaces an older file until all are written, and the index appears last.
inline void write_pieces(const Communicator& communicator, const std::filesystem::path& index,
                         const Pieces& pieces) {
  const std::filesystem::path beside = index.parent_path(), folder = index.stem().string() + "_pieces";
  const auto name_of = [&](int rank, std::size_t piece) {
    return folder / fmt::format("{}{}{}", rank, piece > 0 ? fmt::format("_{}", piece) : "", pieces.ending);
  };
  std::vector<PendingFile> own, of_index;
  communicator.together([&] {
    if (communicator.broadcast(pieces.fields) != pieces.fields)
      fail("the fields to write differ from those of rank 0");
    if (const std::string first = communicator.broadcast(index.filename()); first != index.filename())
      fail("the file to write is {} here, but {} on rank 0", index.filename().string(), first);
    if (std::error_code error; create_directory(beside / folder, error), error)
      fail("cannot make the folder {}: {}", (beside / folder).string(), error.message());
    for (std::size_t piece = 0; piece < pieces.count; ++piece)
      own.push_back(pieces.write(beside / name_of(communicator.rank(), piece), piece));
    std::vector<std::string> names;
    for (const auto& [rank, count] : deliver<std::size_t>(communicator, {{0, {pieces.count}}}))
      for (std::size_t piece = 0; piece < count[0]; ++piece) names.push_back(name_of(rank, piece));
    if (communicator.rank() == 0)
      of_index.push_back({index, {pieces.index_of(names)}, PendingFile::Access::Ordinary});
  });
  for (std::vector<PendingFile>* files : {&own, &of_index})
    communicator.together([&] { std::ranges::for_each(*files, &PendingFile::publish); });
}

}  // namespace ricci::vtk
