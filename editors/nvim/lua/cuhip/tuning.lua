-- The keys of a sweep's table and of a picture of register pressure.

local links = require('cuhip.links')
local server = require('cuhip.server')

local M = {}

---Goes to the source line of the cursor's row, in a window that shows no listing.
local function go_to_source()
  local client = server.client_of(0)
  if not client then
    return
  end
  local parameters = vim.lsp.util.make_position_params(0, client.offset_encoding)
  client:request('textDocument/definition', parameters, function(_, location)
    local listings = links.assembly_windows()
    local window = vim.iter(vim.api.nvim_tabpage_list_wins(0)):find(function(other)
      return not vim.list_contains(listings, other)
        and vim.bo[vim.api.nvim_win_get_buf(other)].buftype == ''
    end)
    if location then
      vim.api.nvim_set_current_win(window or vim.api.nvim_get_current_win())
      vim.lsp.util.show_document(location, client.offset_encoding, { reuse_win = true })
    end
  end, 0)
end

---@param buffer integer
---@param kind string the extension of its name
function M.map_keys(buffer, kind)
  local function map(keys, action, description)
    vim.keymap.set('n', keys, action, { buffer = buffer, nowait = true, desc = description })
  end
  if kind == 'sweep' then
    map('<CR>', '<Cmd>Cuhip asm<CR>', "Open the row's listings")
    map('d', '<Cmd>Cuhip compare<CR>', "Open the row's diff")
  elseif kind == 'pressure' then
    map('<CR>', go_to_source, "Go to the row's source line")
  end
end

---What a window's bar says of those keys.
---@param kind string
---@return string
function M.legend(kind)
  local legends = {
    sweep = "    <CR> opens a row's listings    d its diff    q closes",
    pressure = "    <CR> goes to a row's line",
  }
  return legends[kind] or ''
end

return M
