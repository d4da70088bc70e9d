#include "fuzz/targets.h"

#include "support/run.h"

#include <string.h>

#define RAW(literal) ((Bytes){(const uint8_t *)(literal), sizeof(literal) - 1})
#define ID "'0000000000000000000000000000000000000000000000000000000000000000'"

Bytes with_double_quotes(const char *text)
{
    char *copy = arena_text(lasting_arena(), text, strlen(text));
    for (char *quote = copy; (quote = strchr(quote, '\''));)
        *quote = '"';
    return (Bytes){(const uint8_t *)copy, strlen(copy)};
}

static Bytes joined(Bytes first, const char *between, Bytes second)
{
    size_t size = first.size + strlen(between) + second.size;
    uint8_t *both = ARENA_ARRAY(lasting_arena(), uint8_t, size);
    memcpy(mempcpy(mempcpy(both, first.data, first.size), between, strlen(between)), second.data,
           second.size);
    return (Bytes){both, size};
}

Bytes skinned_glb_document(void)
{
    return with_double_quotes(
        "{'scene':0,'scenes':[{'nodes':[0,3]}],'extensionsRequired':['KHR_materials_unlit'],"
        "'nodes':[{'matrix':[1,0,0,0,0,1,0,0,0,0,1,0,10,0,0,1],'children':[1]},{'children':[2]},"
        "{'translation':[0,1,0],'rotation':[0,0,0,1],'scale':[1,1,1]},"
        "{'name':'a','mesh':0,'skin':0,'translation':[99,0,0]}],"
        "'skins':[{'joints':[1,2],'inverseBindMatrices':3}],"
        "'meshes':[{'weights':[0],'primitives':[{'mode':5,'targets':[{'POSITION':6}],"
        "'attributes':{'POSITION':0,'JOINTS_0':1,'WEIGHTS_0':2}}]}],"
        "'animations':[{'name':'bend','samplers':[{'input':4,'output':5},"
        "{'input':4,'output':7,'interpolation':'CUBICSPLINE'}],"
        "'channels':[{'sampler':0,'target':{'node':2,'path':'rotation'}},"
        "{'sampler':1,'target':{'node':3,'path':'weights'}}]}],"
        "'buffers':[{'byteLength':288}],"
        "'bufferViews':[{'buffer':0,'byteLength':256},"
        "{'buffer':0,'byteOffset':256,'byteLength':32,'byteStride':8}],"
        "'accessors':[{'bufferView':0,'componentType':5126,'count':4,'type':'VEC3'},"
        "{'bufferView':1,'componentType':5121,'count':4,'type':'VEC4'},"
        "{'bufferView':1,'byteOffset':4,'componentType':5121,'normalized':true,'count':4,"
        "'type':'VEC4'},"
        "{'bufferView':0,'byteOffset':48,'componentType':5126,'count':2,'type':'MAT4'},"
        "{'bufferView':0,'byteOffset':176,'componentType':5126,'count':2,'type':'SCALAR'},"
        "{'bufferView':0,'byteOffset':184,'componentType':5126,'count':2,'type':'VEC4'},"
        "{'componentType':5126,'count':4,'type':'VEC3','sparse':{'count':1,"
        "'indices':{'bufferView':0,'byteOffset':252,'componentType':5125},"
        "'values':{'bufferView':0,'byteOffset':216}}},"
        "{'bufferView':0,'byteOffset':228,'componentType':5126,'count':6,'type':'SCALAR'}]}");
}

Bytes skinned_glb_numbers(void)
{
    static const struct {
        float positions[4][3], inverse_binds[2][16], times[2], rotations[2][4], lift[3], weights[6];
        uint32_t lifted_point;
        uint8_t influences[4][8];
    } numbers = {
        {{0, 0, 0}, {1, 0, 0}, {0, 2, 0}, {1, 2, 0}},
        {{[0] = 1, [5] = 1, [10] = 1, [15] = 1}, {[0] = 1, [5] = 1, [10] = 1, [13] = -1, [15] = 1}},
        {0, 1},
        {{0, 0, 0, 1}, {0, 0, 0.70710678f, 0.70710678f}},
        {0, 0, 1},
        {0, 0, 0, 0, 1, 0},
        3,
        {{0, 1, 0, 0, 255}, {0, 1, 0, 0, 255}, {0, 1, 0, 0, 51, 204}, {0, 1, 0, 0, 0, 255}},
    };
    return (Bytes){(const uint8_t *)&numbers, sizeof numbers};
}

static Bytes lines_glb_document(void)
{
    return with_double_quotes(
        "{'nodes':[{'name':'a','mesh':0,'scale':[-1,1,1]}],'meshes':[{'primitives':["
        "{'mode':1,'attributes':{'POSITION':0},'indices':1},{'mode':2,'attributes':{'POSITION':0}},"
        "{'attributes':{'POSITION':0,'TEXCOORD_0':2}}]}],'buffers':[{}],"
        "'bufferViews':[{'buffer':0,'byteLength':288}],"
        "'accessors':[{'bufferView':0,'componentType':5126,'count':4,'type':'VEC3'},"
        "{'bufferView':0,'byteOffset':256,'componentType':5121,'count':2,'type':'SCALAR'},"
        "{'bufferView':0,'componentType':5126,'count':4,'type':'VEC2'}]}");
}

static Bytes safetensors_document(void)
{
    return with_double_quotes(
        "{'__metadata__':{'ropewalk':'{\\'format_version\\':1,\\'frames\\':[1],\\'fps\\':24,"
        "\\'up\\':\\'z\\',\\'meters_per_unit\\':0.01,\\'report\\':[{}],\\'geometry\\':{\\'a\\':"
        "{\\'interpolation\\':{\\'points\\':\\'smooth\\'},\\'material\\':\\'iron\\',"
        "\\'instance_of\\':[\\'a\\']}}}'},"
        "'a/points@frames':{'dtype':'F64','shape':[1],'data_offsets':[0,8]},"
        "'a/points':{'dtype':'F32','shape':[1,3,3],'data_offsets':[8,44]},"
        "'a/face_counts':{'dtype':'U8','shape':[1],'data_offsets':[68,69]},"
        "'a/face_indices':{'dtype':'I64','shape':[3],'data_offsets':[44,68]},"
        "'a/face_data/orient':{'dtype':'F32','shape':[1,4],'data_offsets':[8,24]},"
        "'a/point_data/width':{'dtype':'I32','shape':[3],'data_offsets':[52,64]}}");
}

static Bytes safetensors_numbers(void)
{
    static const struct __attribute__((packed)) {
        double frame;
        float points[9];
        int64_t indices[3];
        uint8_t count;
    } numbers = {1, {0, 0, 0, 1, 0, 0, 0, 1, 0}, {0, 1, 2}, 3};
    return (Bytes){(const uint8_t *)&numbers, sizeof numbers};
}

#define ZERO "\0\0\0\0"
#define ONE "\0\0\x80\x3f"
#define BIG_ONE "\x3f\x80\0\0"
#define TRIANGLE(one) ZERO ZERO ZERO one ZERO ZERO ZERO one ZERO

/* Every kind of element and every attribute that a writer looks at. */
static const char scene[] =
    "{'stages':[],'up':'z','meters_per_unit':0.01,'inputs':{"
    "'context':{'points':[[-2,0,0],[2,0,0],[0,0,3]],'faces':[[0,1,2]]},"
    "'cloth':{'points':{'frames':[1,2],'values':[[[0,0,0],[1,0,0],[1,1,1],[0,1,1]],"
    "[[0,0,1],[1,0,0],[1,1,1],[0,2,1]]]},'faces':[[0,1,2,3]],'curves':[[0,2,1,0]],"
    "'material':'cloth','face_data':{'layer':[1]},'curve_data':{'width':[0.1]},"
    "'point_data':{'radius':[0.5,1,1,1],'inward':[[1,0,0],[1,0,0],[0,1,0],[0,1,0]]},"
    "'corner_data':{'uv':[[0,0],[1,0],[1,1],[0,0.5]]}},"
    "'silk':{'points':[[0,0,0],[1,2,3]],'curves':[[0,1]],'material':'silk',"
    "'point_data':{'width':[1e-4,2e-4],'dust':[0,0.5]}},"
    "'link':{'points':[[0,0,0],[1,0,0],[0,0,1]],'faces':[[0,1,2]]},"
    "'links':{'points':[[0,0,0],[1,1,1]],'instance_of':['link'],'point_data':{'id':[4,5],"
    "'scale':[1,0.5],'prototype':[0,0],'stretch':[1,1.2],"
    "'visible':{'frames':[1,2],'values':[[1,0],[1,1]]},"
    "'orient':{'frames':[1,2],'values':[[[0,0,0,1],[0,1,0,0]],[[0.6,0,0,0.8],[0,1,0,0]]]}}}}}";

static int export_seeds(Bytes *seeds)
{
    static const char *const queries[] = {
        "format=json&geometry=cloth,links&frames=1-2x1,2",
        "format=safetensors",
        "format=obj",
        "format=pc2",
        "format=ply&geometry=links",
        "format=glb",
        "format=usda",
        "format=usda&instances=xforms&velocities=false",
        "format=png&size=32&labels=0&frames=1-2&view=below&zoom=2&thickness=3",
        "format=png&size=24,24&labels=0&section=x&section_at=0.5&color=uv&color_range=0,2",
        "format=png&size=16&labels=0&center=0,0,1&azimuth=10&elevation=5&see_through=cloth",
    };
    for (int i = 0; i < COUNT_OF(queries); i++)
        seeds[i] = joined(with_double_quotes(queries[i]), "\n", with_double_quotes(scene));
    return COUNT_OF(queries);
}

static int job_seeds(Bytes *seeds)
{
    static const char *const jobs[] = {
        scene,
        "{'inputs':{'waypoints':{'points':[[0,1,0],[1,0.6,0],[2,1,0.5]],'curves':[[0,1,2]]}},"
        "'stages':[{'kind':'chain.curve','out':{'curves':'c'}},{'kind':'chain.links',"
        "'in':{'curves':'c'},'params':{'wire':0.015,'end_twist':{'frames':[1,9],'values':[0,90],"
        "'interpolation':'smooth'}}}],'outputs':['links'],'frames':{'start':1,'end':9},"
        "'output_frames':{'start':2,'end':3,'step':0.5},'rest_frame':2,'fps':30,'seed':7,"
        "'device':'cpu','priority':10,'label':'caf\\u00e9','timeout':5}",
        "{'stages':[],'inputs':{'a':{'asset':" ID
        ",'format':'obj','group':'a','up':'z','weld':true,"
        "'meters_per_unit':0.1,'transform':{'scale':2,'rotate':[0,90,0],'translate':[1,2,3]},"
        "'cache':{'sequence':[{'asset':" ID "},{'asset':" ID "}],'format':'obj','start':5}},"
        "'b':{'asset':" ID
        ",'format':'OBJ','transform':[[1,0,0,1],[0,1,0,0],[0,0,1,0],[0,0,0,1]]}}}",
    };
    for (int i = 0; i < COUNT_OF(jobs); i++)
        seeds[i] = with_double_quotes(jobs[i]);
    return COUNT_OF(jobs);
}

int fuzz_seeds(const char *target, Bytes seeds[MAX_SEEDS])
{
    if (strcmp(target, "job") == 0)
        return job_seeds(seeds);
    if (strcmp(target, "export") == 0)
        return export_seeds(seeds);
    const struct {
        const char *target;
        Bytes bytes;
    } files[] = {
        {"obj", RAW("# c\nmtllib m\no a\nv 0 0 0\nv 1 0 0 1\r\nv 1 1 \\\n0\nv 0 1.5e0 0\nvt 0 1\n"
                    "vn 0 0 1\ng a b\nf 1/1/1 2/1 -2//1 4\nl 1 2\nl 2 3\nl 3 1\nl 1 2 4\n"
                    "curv 0 1 1 2\ng c\nf 1 2 3")},
        {"ply", RAW("ply\nformat ascii 1.0\ncomment c\nelement vertex 3\nproperty float x\n"
                    "property float y\nproperty double z\nproperty float s\nproperty float t\n"
                    "property uchar pin\nelement face 1\nproperty list uchar int vertex_indices\n"
                    "property list uchar float texcoord\nproperty int layer\nelement edge 1\n"
                    "property int vertex1\nproperty int vertex2\nend_header\n0 0 0 0 0 1\n"
                    "1 0 0 1 0 0\n0 1 0 0 1 0\n3 0 1 2 6 0 0 1 0 0 1 7\n0 2\n")},
        {"ply", RAW("ply\nformat binary_big_endian 1.0\nelement vertex 3\nproperty float32 x\n"
                    "property float32 y\nproperty float32 z\nelement face 1\n"
                    "property list uint8 int16 vertex_index\nend_header\n" TRIANGLE(
                        BIG_ONE) "\3\0\0\0\1\0\2")},
        {"stl", RAW("solid a\nfacet normal 0 0 1\nouter loop\nvertex 0 0 0\nvertex 1 0 0\n"
                    "vertex 0 1 0\nendloop\nendfacet\nendsolid")},
        {"stl",
         RAW("solid, though it is binary: a title that fills all of its eighty bytes, to here."
             "\1\0\0\0" ZERO ZERO ONE TRIANGLE(ONE) "\0\0")},
        {"pc2",
         RAW("POINTCACHE2\0\1\0\0\0\3\0\0\0" ONE ONE "\2\0\0\0" TRIANGLE(ONE) TRIANGLE(ONE))},
        {"mdd", RAW("\0\0\0\2\0\0\0\3" ZERO BIG_ONE TRIANGLE(BIG_ONE) TRIANGLE(BIG_ONE))},
        {"glb", pack_glb(skinned_glb_document(), skinned_glb_numbers(), lasting_arena())},
        {"glb", joined(skinned_glb_document(), "\n", skinned_glb_numbers())},
        {"glb", joined(lines_glb_document(), "\n", skinned_glb_numbers())},
        {"safetensors",
         pack_safetensors(safetensors_document(), safetensors_numbers(), lasting_arena())},
        {"safetensors", joined(safetensors_document(), "\n", safetensors_numbers())},
    };
    int count = 0;
    for (int i = 0; i < COUNT_OF(files); i++)
        if (strcmp(files[i].target, target) == 0)
            seeds[count++] = files[i].bytes;
    return count;
}
