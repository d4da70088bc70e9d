// A stored result, read a frame at a time with range requests, so that its size does not matter.

import { call } from "./api.js";

const CACHE_BYTES = 256 << 20;
const TYPES = { F32: Float32Array, I32: Int32Array };

export class Result {
  static async open(id) {
    const result = new Result();
    result.path = `jobs/${id}/result?format=safetensors`;
    result.cache = new Map();
    result.cached = 0;
    const length = Number(new DataView(await result.bytes(0, 8)).getBigUint64(0, true));
    result.start = 8 + length;
    result.tensors = JSON.parse(new TextDecoder().decode(await result.bytes(8, length)));
    result.about = JSON.parse(result.tensors.__metadata__.ropewalk);
    return result;
  }

  async bytes(first, count) {
    if (count === 0) return new ArrayBuffer(0);
    const headers = { Range: `bytes=${first}-${first + count - 1}` };
    return (await call(this.path, { headers })).arrayBuffer();
  }

  // The numbers at the frame with this index, or null if there is no such tensor.
  async read(name, frameIndex = 0) {
    const tensor = this.tensors[name];
    if (!tensor) return null;
    const [begin, end] = tensor.data_offsets;
    const isKeyed = `${name}@frames` in this.tensors;
    const size = (end - begin) / (isKeyed ? tensor.shape[0] : 1);
    const first = this.start + begin + (isKeyed ? frameIndex * size : 0);
    const key = `${first}+${size}`;
    let bytes = this.cache.get(key);
    if (!bytes) {
      bytes = await this.bytes(first, size);
      this.cached += size;
      if (this.cached < CACHE_BYTES) this.cache.set(key, bytes);
    }
    return new TYPES[tensor.dtype](bytes);
  }
}
